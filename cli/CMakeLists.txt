spherepow_library(cli GLUE
  SOURCES
    command.cc
    distance.cc
    engines.cc
    nonce_list.cc
    progress.cc
  DEPS
    spherepow_device
    spherepow_files
    spherepow_options)

add_executable(spherepow main.cc)
target_link_libraries(spherepow PRIVATE spherepow_cli)
