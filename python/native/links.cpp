/* Links, their transfers and their memory. */
#include "handles.hpp"

#include <optional>

namespace {

cl_uint references_to(cl_mem mem)
{
    cl_uint references = 0;
    clGetMemObjectInfo(mem, CL_MEM_REFERENCE_COUNT, sizeof references, &references, nullptr);
    return references;
}

ferry_path path_named(const std::string &name)
{
    for (int number = 0; number <= FERRY_PATH_STAGED; number++) {
        if (name == ferry_path_name(static_cast<ferry_path>(number)))
            return static_cast<ferry_path>(number);
    }
    throw py::value_error("there is no path \"" + name + "\"; try auto, plain, map or staged");
}

std::unique_ptr<Link> make_link(std::uintptr_t queue, const std::optional<std::string> &name,
                                const std::string &path, std::size_t device_budget)
{
    ferry_link_params params{};
    params.path = path_named(path);
    params.device_budget_bytes = device_budget;
    params.name = name ? name->c_str() : nullptr;
    return std::make_unique<Link>(queue, params);
}

std::uintptr_t copy(const Link &to, std::uintptr_t destination, std::size_t destination_offset,
                    const Link &from, std::uintptr_t source, std::size_t source_offset,
                    std::size_t size, const std::vector<std::uintptr_t> &wait_for)
{
    std::vector<cl_event> waits = events_at(wait_for);
    cl_event event = nullptr;
    without_gil([&] {
        return ferry_copy(from.shared().get(), handle_at<cl_mem>(source), to.shared().get(),
                          handle_at<cl_mem>(destination), CL_FALSE, source_offset,
                          destination_offset, size, static_cast<cl_uint>(waits.size()),
                          waits.empty() ? nullptr : waits.data(), &event);
    });
    return address_of(event);
}

py::dict stats_of(const Link &link)
{
    ferry_link_stats stats{};
    stats.struct_size = sizeof stats;
    ferry::check(ferry_link_get_stats(link.shared().get(), &stats));
    py::dict result;
    for (int path = FERRY_PATH_PLAIN; path <= FERRY_PATH_STAGED; path++)
        result[py::str(std::string(ferry_path_name(static_cast<ferry_path>(path))) + "_bytes_moved")
                   .attr("replace")("-", "_")] = stats.bytes[path];
    result["pinned_bytes"] = stats.pinned_bytes;
    result["tray_bytes"] = stats.tray_bytes;
    result["pool_bytes"] = stats.pool_bytes;
    result["pool_hits"] = stats.pool_hits;
    result["pool_misses"] = stats.pool_misses;
    result["resident_bytes"] = stats.resident_bytes;
    return result;
}

} // namespace

std::vector<cl_event> events_at(const std::vector<std::uintptr_t> &addresses)
{
    std::vector<cl_event> events(addresses.size());
    std::transform(addresses.begin(), addresses.end(), events.begin(), handle_at<cl_event>);
    return events;
}

Link::Link(std::uintptr_t queue, const ferry_link_params &params)
{
    ferry_link *link = nullptr;
    without_gil(
        [&] { return ferry_link_create(handle_at<cl_command_queue>(queue), &params, &link); });
    link_ = owning(link, ferry_link_destroy);
}

Link::~Link()
{
    ReleasedGil released;
    for (const Transfer &transfer : transfers_)
        transfer.event.wait();
}

/* Letting go of an array can run any Python code, so each leaves the list first. */
void Link::forget_ended_transfers()
{
    while (!transfers_.empty() &&
           transfers_.front().event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE) {
        Transfer ended = std::move(transfers_.front());
        transfers_.pop_front();
        ReleasedGil released;
        ended.event.wait();
    }
}

std::uintptr_t Link::transfer(bool is_write, std::uintptr_t mem, py::handle host,
                              std::size_t offset, bool blocking,
                              const std::vector<std::uintptr_t> &wait_for)
{
    forget_ended_transfers();
    auto bytes =
        std::make_unique<Export>(host, PyBUF_ANY_CONTIGUOUS | (is_write ? 0 : PyBUF_WRITABLE));
    std::vector<cl_event> waits = events_at(wait_for);
    cl_event event = nullptr;
    auto call = [&](auto function) {
        return function(link_.get(), handle_at<cl_mem>(mem), blocking ? CL_TRUE : CL_FALSE, offset,
                        static_cast<std::size_t>((*bytes)->len), (*bytes)->buf,
                        static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(),
                        &event);
    };
    without_gil([&] { return is_write ? call(ferry_write) : call(ferry_read); });
    if (!blocking)
        transfers_.push_back({cl::Event(event, true), std::move(bytes)});
    return address_of(event);
}

Memory Link::allocate_pinned(std::size_t size)
{
    forget_ended_transfers();
    void *bytes = nullptr;
    without_gil([&] { return ferry_host_alloc(link_.get(), size, &bytes); });
    std::shared_ptr<void> owner(bytes, [link = link_](void *block) {
        [[maybe_unused]] cl_int status = ferry_host_free(link.get(), block);
    });
    return {owner, bytes, size, false};
}

/* PoCL 3.1 deletes a sub-buffer while commands use it, but those then count on its parent. */
void Link::take_back_leases()
{
    std::vector<Lease> leases;
    {
        std::scoped_lock locked(returns_->lock);
        leases.swap(returns_->leases);
    }
    for (const Lease &lease : leases) {
        if (references_to(lease.pooled) > lease.references ||
            ferry_mem_free(link_.get(), lease.pooled, 0, nullptr) != CL_SUCCESS) {
            std::scoped_lock locked(returns_->lock);
            returns_->leases.push_back(lease);
        }
    }
}

/* The caller gets a sub-buffer, since the driver tells when no queue at all uses that any more. */
std::uintptr_t Link::allocate_pooled(std::size_t size)
{
    using Notice = std::pair<std::shared_ptr<Returns>, Lease>;
    ReleasedGil released;
    take_back_leases();
    auto notice = std::make_unique<Notice>(returns_, Lease{});
    Lease &lease = notice->second;
    ferry::check(ferry_mem_alloc(link_.get(), size, &lease.pooled));
    lease.references = references_to(lease.pooled);
    const cl_buffer_region region{0, size};
    cl_int status = CL_SUCCESS;
    cl::Buffer part(
        clCreateSubBuffer(lease.pooled, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
    auto on_deletion = [](cl_mem /* part */, void *data) {
        std::unique_ptr<Notice> given(static_cast<Notice *>(data));
        std::scoped_lock locked(given->first->lock);
        given->first->leases.push_back(given->second);
    };
    if (status == CL_SUCCESS)
        status = clSetMemObjectDestructorCallback(part(), on_deletion, notice.get());
    if (status != CL_SUCCESS) {
        ferry::check(ferry_mem_free(link_.get(), lease.pooled, 0, nullptr));
        throw ferry::Error(status, "the driver refused a sub-buffer of a pooled buffer");
    }
    [[maybe_unused]] Notice *of_the_driver = notice.release();
    return address_of(std::exchange(part(), nullptr));
}

void Link::finish()
{
    without_gil([&] { return ferry_link_finish(link_.get()); });
    forget_ended_transfers();
}

void Link::trim()
{
    forget_ended_transfers();
    without_gil([&] {
        take_back_leases();
        return ferry_link_trim(link_.get());
    });
}

void bind_links(py::module_ &module)
{
    py::class_<Link>(module, "Link")
        .def(py::init(&make_link))
        .def("transfer", &Link::transfer)
        .def("copy", &copy)
        .def("allocate_pinned", &Link::allocate_pinned)
        .def("allocate_pooled", &Link::allocate_pooled)
        .def("finish", &Link::finish)
        .def("trim", &Link::trim)
        .def("stats", &stats_of);
}
