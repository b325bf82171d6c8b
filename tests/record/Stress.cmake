# With -DLAYERSCOPE_RECORDER_TSAN=ON, the target `recorder_stress_test` runs stress.cpp under ThreadSanitizer.
add_library(fake_gpu SHARED "${CMAKE_CURRENT_LIST_DIR}/fake_gpu.cpp")
set_target_properties(fake_gpu PROPERTIES OUTPUT_NAME cupti CXX_VISIBILITY_PRESET default)
add_executable(recorder_stress "${CMAKE_CURRENT_LIST_DIR}/stress.cpp")
target_link_libraries(recorder_stress PRIVATE fake_gpu)
foreach(target fake_gpu recorder_stress)
  target_include_directories(${target} SYSTEM PRIVATE ${nvidia_includes})
  target_compile_options(${target} PRIVATE -fsanitize=thread -g)
  target_link_options(${target} PRIVATE -fsanitize=thread)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

set(folder "${CMAKE_CURRENT_BINARY_DIR}/stress_recording")
add_custom_target(
  recorder_stress_test
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
  COMMAND "${CMAKE_COMMAND}" -E env "LAYERSCOPE_RECORD_FOLDER=${folder}" TSAN_OPTIONS=halt_on_error=1
          "LAYERSCOPE_RECORD_SCHEDULE=0 9223372036854775807 0 0 1 1 1" # on throughout, and watching everything
          "CUDA_INJECTION64_PATH=$<TARGET_FILE:layerscope_recorder>" "NVTX_INJECTION64_PATH=$<TARGET_FILE:layerscope_recorder>"
          "$<TARGET_FILE:recorder_stress>"
  DEPENDS layerscope_recorder recorder_stress
  VERBATIM)
