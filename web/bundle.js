// Writes dist/page.html: page.html.in with the script, the styles and the licence of every bundled library.
// With --check it writes nothing, and fails if the committed page is not what the sources give.
import {build} from "esbuild";
import {mkdirSync, readdirSync, readFileSync, writeFileSync} from "node:fs";
import {fileURLToPath} from "node:url";

const PAGE = "dist/page.html";

/** @param {string} library */
function licence(library) {
  const folder = `node_modules/${library}`;
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${library} is in the page, but has no licence file`);
  return `== ${library} ==\n\n${readFileSync(`${folder}/${file}`, "utf8")}\n`;
}

async function page() {
  const {outputFiles, metafile} = await build({
    entryPoints: ["src/main.tsx"],
    outfile: "page.js",
    bundle: true,
    minify: true,
    target: "es2020",
    legalComments: "none",
    metafile: true,
    write: false,
  });
  const libraries = Object.entries(metafile.outputs["page.js"].inputs)
    .filter(([, {bytesInOutput}]) => bytesInOutput > 0)
    .flatMap(([path]) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []);
  /** @type {Record<string, string | undefined>} */
  const parts = {
    script: outputFiles.find(({path}) => path.endsWith(".js"))?.text,
    style: outputFiles.find(({path}) => path.endsWith(".css"))?.text,
    licences: [...new Set(libraries)].sort().map(licence).join(""),
  };
  return readFileSync("page.html.in", "utf8").replace(/@(\w+)@/g, (mark, name) => parts[name] ?? mark);
}

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
const built = await page();
if (!process.argv.includes("--check")) {
  mkdirSync("dist", {recursive: true});
  writeFileSync(PAGE, built);
} else if (built !== readFileSync(PAGE, "utf8")) {
  console.error(`web/${PAGE} is stale. Run \`npm run build\` in web/, and commit it.`);
  process.exitCode = 1;
}
