#!/usr/bin/env bash
# What would pass a handle or an address as a kernel's value does not compile.
# usage: mistakes.sh C_COMPILER C++_COMPILER
# shellcheck source=tests/support/script.sh
. "$(dirname "$0")/../support/script.sh"
need "$1" "$2"
flags=(-I"$(dirname "$0")/../../include" -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Werror)

echo '#include <clferry.h>
int f(ferry_link *link, cl_kernel kernel, ferry_buffer *const buffer, cl_mem mem) {
    return FERRY_LAUNCH(link, kernel, 1, ferry_in(buffer), FERRY_VALUE(mem), FERRY_VALUE(VALUE));
}' >"$scratch/value.c"
for compiler in "$1 -std=c99" "$2 -x c++ -std=c++11"; do
    read -ra words <<<"$compiler"
    run 0 "${words[@]}" "${flags[@]}" -DVALUE=mem "$scratch/value.c"
    run 1 "${words[@]}" "${flags[@]}" -DVALUE=buffer "$scratch/value.c"
    says err 'needs_ferry_in_or_ferry_out'
done

echo '#include <clferry.hpp>
void f(const ferry::Link &link, const cl::Kernel &kernel, ferry::Buffer<int> &buffer, int *host) {
    ferry::launch(link, kernel, 1, buffer, host, std::vector<int>());
    ferry::launch(link, kernel, 1, FERRY_VALUE(buffer));
}' >"$scratch/launch.cpp"
run 1 "$2" -std=c++17 "${flags[@]}" "$scratch/launch.cpp"
says err 'a coherent buffer needs ferry::in'
says err "cannot use the host's pointer"
says err 'is copied as bytes'
says err 'needs_ferry_in_or_ferry_out'
