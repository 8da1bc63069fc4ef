/* Streams whose functions are Python's. Those keep their own exceptions, and return None for one.
 */
#include "handles.hpp"

namespace {

/* The size of an item, and the source or sink. */
using Port = std::pair<std::size_t, py::function>;

struct Processing {
    py::function function;
    std::size_t input_count, output_count;
};

template <class Call> cl_int with_gil(Call call)
{
    py::gil_scoped_acquire acquired;
    try {
        return call().is_none() ? CL_INVALID_OPERATION : CL_SUCCESS;
    } catch (const std::exception &) {
        return CL_OUT_OF_HOST_MEMORY;
    }
}

cl_int call_source(void *port, void *bytes, std::size_t capacity, std::size_t *size)
{
    return with_gil([&] {
        py::object given = static_cast<Port *>(port)->second(
            py::memoryview::from_memory(bytes, static_cast<py::ssize_t>(capacity)));
        *size = given.is_none() ? 0 : given.cast<std::size_t>();
        return given;
    });
}

cl_int call_sink(void *port, const void *bytes, std::size_t size)
{
    return with_gil([&] {
        return static_cast<Port *>(port)->second(
            py::memoryview::from_memory(bytes, static_cast<py::ssize_t>(size)));
    });
}

std::vector<std::uintptr_t> addresses_of(const cl_mem *mems, std::size_t count)
{
    std::vector<std::uintptr_t> addresses(count);
    std::transform(mems, mems + count, addresses.begin(), address_of);
    return addresses;
}

cl_int call_process(void *data, const ferry_chunk *chunk)
{
    const auto *processing = static_cast<Processing *>(data);
    return with_gil([&] {
        return processing->function(chunk->link_index, chunk->first_item, chunk->item_count,
                                    addresses_of(chunk->inputs, processing->input_count),
                                    addresses_of(chunk->outputs, processing->output_count));
    });
}

void run_stream(const std::vector<const Link *> &links, std::vector<Port> sources,
                std::vector<Port> sinks, std::size_t halo_items, std::size_t chunk_items,
                const py::function &process)
{
    std::vector<ferry_link *> handles(links.size());
    std::vector<ferry_input_port> inputs(sources.size());
    std::vector<ferry_output_port> outputs(sinks.size());
    for (std::size_t i = 0; i < links.size(); i++)
        handles[i] = links[i]->shared().get();
    for (std::size_t i = 0; i < sources.size(); i++)
        inputs[i] = {sources[i].first, nullptr, call_source, &sources[i]};
    for (std::size_t i = 0; i < sinks.size(); i++)
        outputs[i] = {sinks[i].first, nullptr, call_sink, &sinks[i]};
    Processing processing{process, inputs.size(), outputs.size()};
    const ferry_ports_params params{sizeof params, handles.data(), handles.size(), FERRY_UNTIL_END,
                                    inputs.data(), inputs.size(),  outputs.data(), outputs.size(),
                                    halo_items,    chunk_items,    call_process,   &processing};
    without_gil([&] { return ferry_stream_run_ports(&params, nullptr); });
}

} // namespace

void bind_streams(py::module_ &module)
{
    module.def("run_stream", &run_stream);
}
