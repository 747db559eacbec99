add_executable(chime ${CMAKE_CURRENT_SOURCE_DIR}/chime.cpp)
target_link_libraries(chime PRIVATE reality::kit)
set_target_properties(chime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
reality_lint(chime)
