/* y = a x + y on coherent buffers, with no transfer written out. */
#include "example.hpp"

#include <algorithm>
#include <iostream>
#include <numeric>

static const char *const source =
    "kernel void saxpy(float a, global const float *x, global float *y) {"
    "    y[get_global_id(0)] += a * x[get_global_id(0)];"
    "}";

int main()
try {
    const std::size_t count = 1 << 20;
    ferry::Link link(open_queue());
    cl::Kernel saxpy = build_kernel(link.queue(), source, "saxpy");

    ferry::Buffer<float> x({count});
    ferry::Buffer<float> y({count});
    {
        ferry::HostHold<float> values = x.overwrite();
        std::iota(values.begin(), values.end(), 0.0F);
    }
    for (float a : {2.0F, 3.0F})
        ferry::launch(link, saxpy, count, a, ferry::in(x), ferry::inout(y));

    ferry::HostHold<const float> given = x.read();
    ferry::HostHold<const float> results = y.read();
    bool right = std::equal(results.begin(), results.end(), given.begin(),
                            [](float result, float value) { return result == 5 * value; });
    std::cout << (right ? "The result is right.\n" : "The result is WRONG.\n");
    return right ? 0 : 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
