# The page is committed, so that this build needs no Node. `npm run build` makes it from src/.
layerscope_embed(report_template "${CMAKE_CURRENT_SOURCE_DIR}/dist/page.html")
