cmake_minimum_required(VERSION 3.18)
project(resize CXX)

# Debian's Kokkos. Elsewhere: find_package(Kokkos), and link to Kokkos::kokkos.
add_executable(resize resize.cpp)
target_include_directories(resize SYSTEM PRIVATE /usr/include/trilinos)
target_link_libraries(resize trilinos_kokkoscore dl pthread)

enable_testing()
find_program(WEFT weft REQUIRED)
add_test(NAME resize_events COMMAND ${WEFT} check ${CMAKE_CURRENT_SOURCE_DIR}/rules.yaml -- $<TARGET_FILE:resize>)
