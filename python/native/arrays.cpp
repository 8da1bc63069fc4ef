/* Coherent buffers, their holds, and launches. Sides come x first, as in the library. */
#include "handles.hpp"

#include <optional>

namespace {

using Sides = std::array<std::size_t, 3>;

struct Part {
    std::shared_ptr<ferry_buffer> buffer;
    ferry_box box;
    bool is_tile;
};

struct Use {
    Part part;
    ferry_access access;
};

/* Never freed, as in module.cpp. */
py::handle use_type, number_type;

Part make_array(std::size_t element_bytes, const Sides &extent,
                const std::optional<std::string> &name)
{
    ferry_shape shape{element_bytes, {extent[0], extent[1], extent[2]}, 0, 0};
    ferry_buffer_params params{};
    params.name = name ? name->c_str() : nullptr;
    ferry_buffer *buffer = nullptr;
    without_gil([&] { return ferry_buffer_create_shaped(&shape, &params, &buffer); });
    return {owning(
                buffer, +[](ferry_buffer *last) { ferry::detail::destroy(last); }),
            ferry::detail::plain({{}, extent, {}}), false};
}

ferry_link *link_or_host(const Link *link)
{
    return link != nullptr ? link->shared().get() : nullptr;
}

void prefetch(const Part &part, const Link *link)
{
    auto *call =
        part.is_tile && link != nullptr ? ferry_buffer_prefetch_tile : ferry_buffer_prefetch_box;
    without_gil([&] { return call(part.buffer.get(), link_or_host(link), &part.box); });
}

py::dict stats_of(const Part &part)
{
    ferry_buffer_stats stats{};
    stats.struct_size = sizeof stats;
    without_gil([&] { return ferry_buffer_get_stats(part.buffer.get(), &stats); });
    using namespace py::literals;
    return py::dict("host_to_device_bytes"_a = stats.host_to_device_bytes,
                    "device_to_host_bytes"_a = stats.device_to_host_bytes,
                    "device_to_device_bytes"_a = stats.device_to_device_bytes,
                    "device_bytes"_a = stats.device_bytes, "evictions"_a = stats.evictions,
                    "why_copied"_a =
                        py::bytes(stats.why_copied).attr("decode")("utf-8", "replace"));
}

class Hold {
  public:
    Hold(const Use &use, const Link *link)
        : buffer_(use.part.buffer), link_(link != nullptr ? link->shared() : nullptr),
          is_read_only_(use.access == FERRY_ACCESS_READ)
    {
        auto *call =
            use.part.is_tile && link_ ? ferry_buffer_acquire_tile : ferry_buffer_acquire_box;
        without_gil([&] {
            return call(buffer_.get(), link_.get(), use.access, &use.part.box, &hold_, nullptr);
        });
    }

    Hold(const Hold &) = delete;
    Hold &operator=(const Hold &) = delete;

    ~Hold()
    {
        ReleasedGil released;
        if (hold_.buffer != nullptr) {
            [[maybe_unused]] cl_int status = ferry_buffer_release(&hold_, nullptr);
        }
    }

    Memory memory(std::size_t size) const
    {
        return {buffer_, hold_.host, size, is_read_only_};
    }

    std::uintptr_t mem() const
    {
        return address_of(hold_.mem);
    }

    void end(bool was_used)
    {
        ferry_hold held = std::exchange(hold_, {});
        without_gil([&] {
            return was_used ? ferry_buffer_release(&held, nullptr) : ferry_buffer_cancel(&held);
        });
    }

  private:
    std::shared_ptr<ferry_buffer> buffer_;
    std::shared_ptr<ferry_link> link_;
    bool is_read_only_;
    ferry_hold hold_{};
};

void read_sides(py::handle given, std::size_t *sides, std::size_t dimensions)
{
    if (given.is_none())
        return;
    auto sequence = py::reinterpret_borrow<py::sequence>(given);
    if (sequence.size() != dimensions)
        throw py::value_error("the sizes and the offset of a launch must have the same dimensions");
    for (std::size_t i = 0; i < dimensions; i++) {
        Py_ssize_t side = PyNumber_AsSsize_t(py::object(sequence[i]).ptr(), PyExc_OverflowError);
        if (PyErr_Occurred() != nullptr)
            throw py::error_already_set();
        if (side < 0)
            throw py::value_error("a launch has a negative size or offset");
        sides[i] = static_cast<std::size_t>(side);
    }
}

ferry_ndrange range_of(const py::sequence &global, py::handle local, py::handle offset)
{
    ferry_ndrange range{};
    std::size_t dimensions = global.size();
    if (dimensions < 1 || dimensions > 3)
        throw py::value_error("a launch has one to three dimensions");
    read_sides(global, range.global, dimensions);
    read_sides(local, range.local, dimensions);
    read_sides(offset, range.offset, dimensions);
    /* To the library, a zero would only end the dimensions. */
    if (range.global[dimensions - 1] == 0)
        range.global[0] = 0;
    return range;
}

/* `convert` gives any other argument as bytes, or as the size of local memory. */
std::uintptr_t launch(const Link &link, std::uintptr_t kernel, const py::sequence &global,
                      py::handle local, py::handle offset, const py::tuple &given,
                      const py::function &convert)
{
    ferry_ndrange range = range_of(global, local, offset);
    std::vector<ferry_arg> args;
    args.reserve(given.size());
    std::deque<Export> values;
    for (py::handle argument : given) {
        if (py::type::handle_of(argument).is(use_type)) {
            const Use &use = argument.cast<const Use &>();
            ferry_arg whole{static_cast<ferry_arg_kind>(use.access), use.part.buffer.get(), 0,
                            FERRY_TO_END};
            args.push_back((use.part.is_tile ? ferry_tiled : ferry_boxed)(whole, &use.part.box));
            continue;
        }
        py::object value = py::isinstance(argument, number_type)
                               ? py::reinterpret_borrow<py::object>(argument)
                               : convert(argument, args.size());
        if (PyLong_CheckExact(value.ptr())) {
            args.push_back(ferry_value(nullptr, value.cast<std::size_t>()));
        } else {
            const Export &bytes = values.emplace_back(value, PyBUF_SIMPLE);
            args.push_back(ferry_value(bytes->buf, static_cast<std::size_t>(bytes->len)));
        }
    }
    cl_event event = nullptr;
    without_gil([&] {
        return ferry_launch(link.shared().get(), handle_at<cl_kernel>(kernel), &range,
                            static_cast<cl_uint>(args.size()), args.data(), &event);
    });
    return address_of(event);
}

} // namespace

void bind_arrays(py::module_ &module)
{
    use_type = py::class_<Use>(module, "Use").release();
    number_type = py::object(py::module_::import("numpy").attr("number")).release();
    py::class_<Part>(module, "Part")
        .def(py::init(&make_array))
        .def("narrowed",
             [](const Part &part, const Sides &origin, const Sides &extent, const Sides &halo,
                bool is_tile) {
                 return Part{part.buffer, ferry::detail::plain({origin, extent, halo}), is_tile};
             })
        .def("use",
             [](const Part &part, int access) {
                 return Use{part, static_cast<ferry_access>(access)};
             })
        .def("prefetch", &prefetch)
        .def("stats", &stats_of);
    py::class_<Hold>(module, "Hold")
        .def(py::init<const Use &, const Link *>())
        .def("memory", &Hold::memory)
        .def("mem", &Hold::mem)
        .def("end", &Hold::end);
    module.def("launch", &launch);
}
