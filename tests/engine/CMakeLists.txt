spherepow_test(conformance SOURCES vectors_test.cc DEPS spherepow_engines)
