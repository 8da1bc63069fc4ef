/* A tiny launch through clferry.hpp, against the C call. */
#include "../../examples/cpp/example.hpp"

#include <algorithm>
#include <chrono>
#include <iostream>

constexpr unsigned batch = 100, batches = 20, repeats = 301;

template <class Launch> static double seconds_of(const ferry::Link &link, Launch launch)
{
    auto start = std::chrono::steady_clock::now();
    for (unsigned i = 1; i <= batch * batches; i++) {
        launch();
        if (i % batch == 0)
            link.finish();
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main()
try {
    ferry::Link link(open_queue());
    cl::Kernel kernel = build_kernel(
        link.queue(), "kernel void k(global uint *count, uint step) { *count += step; }", "k");
    ferry::Buffer<cl_uint> count({1});
    const cl_uint step = 1;
    std::vector<double> ratios;
    for (unsigned i = 0; i < repeats; i++) {
        double in_c = seconds_of(link, [&] {
            ferry::check(
                FERRY_LAUNCH(link.get(), kernel(), 1, ferry_inout(count.get()), FERRY_VALUE(step)));
        });
        ratios.push_back(
            seconds_of(link, [&] { ferry::launch(link, kernel, 1, ferry::inout(count), step); }) /
            in_c);
    }
    if (count.read()[0] != 2 * repeats * batches * batch)
        throw std::runtime_error("the count is wrong");
    std::sort(ratios.begin(), ratios.end());
    std::cout << "A tiny launch from C++: " << ratios[repeats / 2]
              << " times that from C (target at most 1.02)\n";
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
