find_package(GTest CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

add_subdirectory(support)
add_subdirectory(protocol)
add_subdirectory(cpu)
add_subdirectory(engine)
