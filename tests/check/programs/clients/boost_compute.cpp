// Runs a spread of Boost.Compute's algorithms, and compares each with the standard library's.
#define BOOST_COMPUTE_DEBUG_KERNEL_COMPILATION
#include <algorithm>
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <cstdio>
#include <numeric>
#include <random>

namespace compute = boost::compute;
using compute::lambda::_1;

static void judge(const char *name, bool right)
{
    std::printf("%s: %s\n", name, right ? "right" : "wrong");
    if (!right)
        std::exit(1);
}

static bool same(const compute::vector<int> &device, const std::vector<int> &host)
{
    std::vector<int> copy(device.size());
    compute::copy(device.begin(), device.end(), copy.begin());
    return copy == host;
}

int main()
{
    std::vector<int> host(70001);
    std::minstd_rand random;
    std::generate(host.begin(), host.end(), [&] { return 1 + random() % 1000; });
    compute::vector<int> device(host.begin(), host.end());

    compute::transform(device.begin(), device.end(), device.begin(), _1 * 3);
    std::transform(host.begin(), host.end(), host.begin(), [](int x) { return x * 3; });
    judge("transform", same(device, host));

    int sum = 0;
    compute::reduce(device.begin(), device.end(), &sum);
    judge("reduce", sum == std::accumulate(host.begin(), host.end(), 0));
    judge("max_element", *compute::max_element(device.begin(), device.end()) ==
                             *std::max_element(host.begin(), host.end()));
    judge("count", long(compute::count(device.begin(), device.end(), 21)) ==
                       std::count(host.begin(), host.end(), 21));

    compute::reverse(device.begin(), device.end());
    std::reverse(host.begin(), host.end());
    judge("reverse", same(device, host));

    compute::sort(device.begin(), device.end());
    std::sort(host.begin(), host.end());
    judge("sort", same(device, host));

    device.resize(compute::unique(device.begin(), device.end()) - device.begin());
    host.erase(std::unique(host.begin(), host.end()), host.end());
    judge("unique", same(device, host));

    compute::inclusive_scan(device.begin(), device.end(), device.begin());
    std::partial_sum(host.begin(), host.end(), host.begin());
    judge("inclusive_scan", same(device, host));
}
