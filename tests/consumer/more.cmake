# The rest of someone else's CMakeLists.txt, which starts as the one in docs/vendoring.md.
add_executable(core core.cpp)
target_link_libraries(core wilks::core)
add_executable(json json.cpp)
target_link_libraries(json wilks::json)
