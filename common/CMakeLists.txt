add_subdirectory(base)
add_subdirectory(protocol)
add_subdirectory(arithmetic)
add_subdirectory(engine)
