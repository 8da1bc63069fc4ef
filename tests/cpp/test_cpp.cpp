/* clferry.hpp, without opencl.hpp's own exceptions. */
#include <clferry.hpp>

#include <algorithm>
#include <numeric>
#include <optional>

extern "C" {
#include "support.h"
}

namespace {

constexpr std::size_t count = 256;

struct Scene {
    Scene()
    {
        cl::Device device(first_device->id, true);
        cl::Context context(device);
        link.emplace(cl::CommandQueue(context, device));
        kernel = cl::Kernel(cl::Program(context,
                                        "kernel void k(global const int *a, global int *b, int2 by,"
                                        "              local int *scratch) {"
                                        "    size_t i = get_global_id(0);"
                                        "    scratch[get_local_id(0)] = a[i] * by.x;"
                                        "    b[i] = scratch[get_local_id(0)] + by.y;"
                                        "}",
                                        true),
                            "k");
        plain = cl::Buffer(context, CL_MEM_READ_WRITE, count * sizeof(int));
    }

    std::optional<ferry::Link> link;
    cl::Kernel kernel;
    cl::Buffer plain;
};

template <class Call> void assert_throws(cl_int status, const char *text, Call call)
{
    cl_int got = CL_SUCCESS;
    try {
        call();
    } catch (const ferry::Error &error) {
        got = strstr(error.what(), text) ? error.status() : CL_INVALID_BINARY;
    }
    assert_int_equal(got, status);
}

void a_launch_deduces_its_arguments(void ** /* state */)
{
    Scene s;
    ferry::PinnedVector<int> values(count, *s.link);
    std::iota(values.begin(), values.end(), 1);
    cl::Event written = s.link->start_write(s.plain, values);
    ferry::Buffer<int> results({count});
    cl::Event launched = ferry::launch_with_event(
        *s.link, s.kernel, {cl::NDRange(count / 2), cl::NDRange(8), cl::NDRange(count / 2)},
        s.plain, ferry::out(results).box({{count / 2}, {count / 2}}), cl_int2{{3, 4}},
        cl::Local(32));
    assert_int_equal(launched.wait(), CL_SUCCESS);
    ferry::HostHold<const int> got = results.read();
    for (std::size_t i = 0; i < count; i++)
        assert_int_equal(got[i], i < count / 2 ? 0 : 3 * (i + 1) + 4);

    cl_int2 by{{2, 0}};
    OK(FERRY_LAUNCH(s.link->get(), s.kernel(), count, ferry_in(results.get()),
                    FERRY_VALUE(s.plain()), FERRY_VALUE(by), ferry_value(nullptr, 4 * count)));
    std::array<int, 2> last{};
    s.link->read(s.plain, last, count - 2);
    assert_int_equal(last[1], 2 * got[count - 1]);
}

void holds_end_with_their_scope_and_keep_their_buffer(void ** /* state */)
{
    Scene s;
    std::vector<int> memory(6 * 4, 1);
    {
        std::optional<ferry::Buffer<int>> grid =
            ferry::Buffer<int>::adopt(memory.data(), {4, 4}, {}, 6 * sizeof(int));
        const ferry::Box middle{{1, 1}, {2, 2}};
        for (int fill = 5; fill <= 7; fill++) {
            ferry::DeviceHold hold = grid->hold_tile(*s.link, ferry::Access::overwrite, middle);
            assert_int_equal(s.link->queue().enqueueFillBuffer(hold.buffer(), fill, 0, 16),
                             CL_SUCCESS);
            assert_throws(CL_INVALID_OPERATION, "holds elements (1-2, 1-2)",
                          [&] { (void)grid->read(); });
        }
        grid->hold(*s.link, ferry::Access::overwrite).cancel();
        ferry::HostHold<int> first = grid->write({{2, 2}, {2, 2}, {1, 1}});
        ferry::HostHold<int> corner = std::move(first);
        grid.reset();
        s.link.reset();
        corner(1, 1) = corner(-1, -1) + corner(0, 0);
        assert_throws(CL_INVALID_OPERATION, "rows of the box are apart", [&] { corner.begin(); });
    }
    assert_int_equal(memory[3 * 6 + 3], 14);
    assert_int_equal(std::count(memory.begin(), memory.end(), 7), 4);
}

void failures_are_thrown_with_their_sentence(void ** /* state */)
{
    Scene s;
    ferry::Buffer<int> buffer({count});
    std::vector<int> values(count + 1);
    assert_throws(CL_INVALID_VALUE, "pass the end", [&] { s.link->write(s.plain, values); });
    values.resize(1);
    assert_throws(CL_INVALID_VALUE, "pass the end",
                  [&] { s.link->read(s.plain, values, SIZE_MAX / 4 + 1); });
    assert_throws(CL_INVALID_KERNEL_ARGS, "takes 4 arguments",
                  [&] { ferry::launch(*s.link, s.kernel, count); });
    assert_throws(CL_INVALID_GLOBAL_WORK_SIZE, "no work-items",
                  [&] { ferry::launch(*s.link, s.kernel, cl::NDRange(4, 0)); });
    assert_throws(CL_INVALID_VALUE, "along x", [&] { (void)buffer.read({{count}, {1}}); });
    ferry::HostHold<int> hold = buffer.write();
    hold.release();
    assert_throws(CL_INVALID_VALUE, "never acquired", [&] { hold.release(); });
}

} // namespace

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_deduces_its_arguments),
        cmocka_unit_test(holds_end_with_their_scope_and_keep_their_buffer),
        cmocka_unit_test(failures_are_thrown_with_their_sentence),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
