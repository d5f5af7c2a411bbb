# The library is static, so a program that uses it links what it uses.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(OpenSSL COMPONENTS Crypto)
find_dependency(simdjson)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/wai-certify-targets.cmake")
