/* libclferry for C++17, beside opencl.hpp.
 *
 * Like opencl.hpp's, the types are handles: a copy shares the object, and the last one destroys it.
 * Holds and pinned memory keep alive what they need. Failures are thrown as ferry::Error. Offsets
 * and sizes count elements. get() gives the C handle, for the calls that have no wrapper. */
#ifndef CLFERRY_HPP
#define CLFERRY_HPP

#if !defined(CL_HPP_TARGET_OPENCL_VERSION) && defined(CL_TARGET_OPENCL_VERSION)
#define CL_HPP_TARGET_OPENCL_VERSION CL_TARGET_OPENCL_VERSION
#elif !defined(CL_HPP_TARGET_OPENCL_VERSION)
#define CL_HPP_TARGET_OPENCL_VERSION 300
#endif
#if CL_HPP_TARGET_OPENCL_VERSION < 200 && !defined(CL_HPP_MINIMUM_OPENCL_VERSION)
#define CL_HPP_MINIMUM_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION
#endif
#include <CL/opencl.hpp>
#include <clferry.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

namespace ferry {

/* what() is the library's sentence. */
class Error : public std::runtime_error {
  public:
    Error(cl_int status, const char *sentence) : std::runtime_error(sentence), status_(status)
    {
    }

    cl_int status() const noexcept
    {
        return status_;
    }

  private:
    cl_int status_;
};

/* For the result of a C call. */
inline void check(cl_int status)
{
    if (status != CL_SUCCESS)
        throw Error(status, ferry_last_error());
}

/* Its fields are those of ferry_box, x first: Box{{x, y}, {width, height}, {halo_x, halo_y}}. */
struct Box {
    std::array<std::size_t, 3> origin{}, extent{}, halo{};
};

enum class Access {
    read = FERRY_ACCESS_READ,
    write = FERRY_ACCESS_WRITE,
    overwrite = FERRY_ACCESS_OVERWRITE
};

namespace detail {

/* One that is too large to have stays so, and the library then refuses it. */
inline std::size_t bytes_of(std::size_t count, std::size_t element_bytes)
{
    return count > PTRDIFF_MAX / element_bytes ? std::size_t{PTRDIFF_MAX} + 1
                                               : count * element_bytes;
}

inline ferry_box plain(const Box &box)
{
    return {{box.origin[0], box.origin[1], box.origin[2]},
            {box.extent[0], box.extent[1], box.extent[2]},
            {box.halo[0], box.halo[1], box.halo[2]}};
}

/* A lost write is reported once. If the bytes cannot be saved even then, they are given up, since
 * adopted memory may be about to go. */
inline void destroy(ferry_buffer *buffer) noexcept
{
    for (int attempt = 0; attempt < 3 && ferry_buffer_destroy(buffer) != CL_SUCCESS; attempt++) {
        if (attempt == 1 && ferry_buffer_invalidate(buffer, 0, FERRY_TO_END) != CL_SUCCESS)
            return;
    }
}

struct Waits {
    explicit Waits(const std::vector<cl::Event> &list)
    {
        for (const cl::Event &event : list)
            events.push_back(event());
    }

    cl_uint count() const
    {
        return static_cast<cl_uint>(events.size());
    }

    const cl_event *data() const
    {
        return events.empty() ? nullptr : events.data();
    }

    std::vector<cl_event> events;
};

} // namespace detail

class Link {
  public:
    explicit Link(cl::CommandQueue queue, const ferry_link_params &params = {})
        : queue_(std::move(queue))
    {
        ferry_link *link = nullptr;
        check(ferry_link_create(queue_(), &params, &link));
        link_.reset(link, ferry_link_destroy);
    }

    ferry_link *get() const noexcept
    {
        return link_.get();
    }

    const cl::CommandQueue &queue() const noexcept
    {
        return queue_;
    }

    /* These block, and take any contiguous container. */
    template <class Values>
    void write(const cl::Buffer &buffer, const Values &values, std::size_t offset = 0) const
    {
        check(transfer(ferry_write, buffer, std::data(values), std::size(values), offset, {},
                       nullptr));
    }

    template <class Values>
    void read(const cl::Buffer &buffer, Values &values, std::size_t offset = 0) const
    {
        check(transfer(ferry_read, buffer, std::data(values), std::size(values), offset, {},
                       nullptr));
    }

    /* These do not. The values must stay until the event has ended. */
    template <class Values>
    [[nodiscard]] cl::Event start_write(const cl::Buffer &buffer, Values &values,
                                        std::size_t offset = 0,
                                        const std::vector<cl::Event> &waits = {}) const
    {
        cl::Event event;
        check(transfer(ferry_write, buffer, std::data(values), std::size(values), offset, waits,
                       &event()));
        return event;
    }

    template <class Values>
    [[nodiscard]] cl::Event start_read(const cl::Buffer &buffer, Values &values,
                                       std::size_t offset = 0,
                                       const std::vector<cl::Event> &waits = {}) const
    {
        cl::Event event;
        check(transfer(ferry_read, buffer, std::data(values), std::size(values), offset, waits,
                       &event()));
        return event;
    }

    void finish() const
    {
        check(ferry_link_finish(get()));
    }

    ferry_link_stats stats() const
    {
        ferry_link_stats stats{};
        stats.struct_size = sizeof stats;
        check(ferry_link_get_stats(get(), &stats));
        return stats;
    }

  private:
    template <class Call, class T>
    cl_int transfer(Call call, const cl::Buffer &buffer, T *values, std::size_t count,
                    std::size_t offset, const std::vector<cl::Event> &list, cl_event *event) const
    {
        static_assert(std::is_trivially_copyable_v<T>, "a transfer copies bytes");
        detail::Waits waits(list);
        return call(get(), buffer(), event == nullptr, detail::bytes_of(offset, sizeof(T)),
                    count * sizeof(T), values, waits.count(), waits.data(), event);
    }

    cl::CommandQueue queue_;
    std::shared_ptr<ferry_link> link_;
};

/* For containers whose memory moves with no copy on the CPU. */
template <class T> class PinnedAllocator {
  public:
    using value_type = T;

    PinnedAllocator(Link link) : link_(std::move(link)) /* NOLINT(*-explicit-*) */
    {
    }

    /* A container goes on using an allocator that it has moved from. */
    PinnedAllocator(const PinnedAllocator &) = default;
    PinnedAllocator &operator=(const PinnedAllocator &) = default;

    template <class U> PinnedAllocator(const PinnedAllocator<U> &other) : link_(other.link())
    {
    }

    T *allocate(std::size_t count)
    {
        void *memory = nullptr;
        check(ferry_host_alloc(
            link_.get(), detail::bytes_of(std::max<std::size_t>(count, 1), sizeof(T)), &memory));
        return static_cast<T *>(memory);
    }

    void deallocate(T *memory, std::size_t /* count */) noexcept
    {
        [[maybe_unused]] cl_int status = ferry_host_free(link_.get(), memory);
    }

    const Link &link() const noexcept
    {
        return link_;
    }

    template <class U> bool operator==(const PinnedAllocator<U> &other) const noexcept
    {
        return link_.get() == other.link().get();
    }

    template <class U> bool operator!=(const PinnedAllocator<U> &other) const noexcept
    {
        return !(*this == other);
    }

  private:
    Link link_;
};

template <class T> using PinnedVector = std::vector<T, PinnedAllocator<T>>;

/* What the two kinds of hold share. One ends by itself with its scope, for all that is then on the
 * link's queue. */
class Hold {
  public:
    Hold(Hold &&) noexcept = default;
    Hold &operator=(Hold &&) = delete;

    ~Hold()
    {
        if (buffer_) {
            [[maybe_unused]] cl_int status = ferry_buffer_release(&hold_, nullptr);
        }
    }

    void release()
    {
        end(ferry_buffer_release(&hold_, nullptr));
    }

    /* For one that was not used after all. */
    void cancel()
    {
        end(ferry_buffer_cancel(&hold_));
    }

  protected:
    Hold(std::shared_ptr<ferry_buffer> buffer, const ferry_hold &hold) noexcept
        : hold_(hold), buffer_(std::move(buffer))
    {
    }

    void end(cl_int status)
    {
        check(status);
        hold_ = {};
        buffer_.reset();
    }

    const ferry_hold &hold() const noexcept
    {
        return hold_;
    }

  private:
    ferry_hold hold_;
    std::shared_ptr<ferry_buffer> buffer_;
};

/* The elements count from the first that is held. T is const if they are only read. */
template <class T> class HostHold : public Hold {
  public:
    T *data() const noexcept
    {
        return static_cast<T *>(hold().host);
    }

    T &operator[](std::size_t x) const noexcept
    {
        return data()[x];
    }

    /* In the halo, an index may be negative. */
    template <class X, class Y, class Z = int> T &operator()(X x, Y y, Z z = 0) const noexcept
    {
        using Bytes = std::conditional_t<std::is_const_v<T>, const char, char>;
        Bytes *row = static_cast<Bytes *>(hold().host) +
                     static_cast<std::ptrdiff_t>(y) * row_pitch_ +
                     static_cast<std::ptrdiff_t>(z) * slice_pitch_;
        return reinterpret_cast<T *>(row)[x];
    }

    std::size_t size() const noexcept
    {
        return size_;
    }

    /* Throws for a box whose rows are apart. */
    T *begin() const
    {
        if (!is_contiguous_)
            throw Error(CL_INVALID_OPERATION,
                        "the rows of the box are apart; index it as (x, y, z)");
        return data();
    }

    T *end() const
    {
        return begin() + size_;
    }

  private:
    template <class> friend class Buffer;

    HostHold(std::shared_ptr<ferry_buffer> buffer, const ferry_hold &hold, const ferry_shape &shape,
             const Box &box) noexcept
        : Hold(std::move(buffer), hold), row_pitch_(static_cast<std::ptrdiff_t>(shape.row_pitch)),
          slice_pitch_(static_cast<std::ptrdiff_t>(shape.slice_pitch))
    {
        std::size_t rows = std::max<std::size_t>(box.extent[1], 1);
        std::size_t slices = std::max<std::size_t>(box.extent[2], 1);
        size_ = box.extent[0] * rows * slices;
        is_contiguous_ = (slices - 1) * shape.slice_pitch + (rows - 1) * shape.row_pitch ==
                         (size_ - box.extent[0]) * sizeof(T);
    }

    std::ptrdiff_t row_pitch_, slice_pitch_;
    std::size_t size_;
    bool is_contiguous_;
};

class DeviceHold : public Hold {
  public:
    /* With a reference of its own. It is not to be used after the hold. */
    cl::Buffer buffer() const
    {
        return cl::Buffer(hold().mem, true);
    }

    cl_mem get() const noexcept
    {
        return hold().mem;
    }

    using Hold::release;

    /* With the event that ends the use. */
    void release(const cl::Event &done)
    {
        end(ferry_buffer_release(&hold(), done()));
    }

  private:
    template <class> friend class Buffer;
    using Hold::Hold;
};

/* A coherent buffer of T, with up to three dimensions. */
template <class T> class Buffer {
    static_assert(std::is_trivially_copyable_v<T>, "a coherent buffer copies bytes");

  public:
    /* Zeros: Buffer<float> row({1000}), grid({width, height}). */
    explicit Buffer(const std::array<std::size_t, 3> &extent,
                    const ferry_buffer_params &params = {})
        : Buffer(nullptr, {sizeof(T), {extent[0], extent[1], extent[2]}, 0, 0}, params, false)
    {
    }

    /* The caller's memory, as for ferry_buffer_adopt_shaped. It must outlive every handle and hold,
     * and has the results once they are gone. */
    static Buffer adopt(T *memory, const std::array<std::size_t, 3> &extent,
                        const ferry_buffer_params &params = {}, std::size_t row_pitch_bytes = 0,
                        std::size_t slice_pitch_bytes = 0)
    {
        return {memory,
                {sizeof(T), {extent[0], extent[1], extent[2]}, row_pitch_bytes, slice_pitch_bytes},
                params,
                true};
    }

    ferry_buffer *get() const noexcept
    {
        return buffer_.get();
    }

    /* The box of all its elements. */
    Box all() const noexcept
    {
        return {{}, {shape_.extent[0], shape_.extent[1], shape_.extent[2]}, {}};
    }

    [[nodiscard]] HostHold<const T> read(const Box &box) const
    {
        return {buffer_, acquire(ferry_buffer_acquire_box, nullptr, Access::read, box), shape_,
                box};
    }

    [[nodiscard]] HostHold<T> write(const Box &box) const
    {
        return {buffer_, acquire(ferry_buffer_acquire_box, nullptr, Access::write, box), shape_,
                box};
    }

    [[nodiscard]] HostHold<T> overwrite(const Box &box) const
    {
        return {buffer_, acquire(ferry_buffer_acquire_box, nullptr, Access::overwrite, box), shape_,
                box};
    }

    [[nodiscard]] HostHold<const T> read() const
    {
        return read(all());
    }

    [[nodiscard]] HostHold<T> write() const
    {
        return write(all());
    }

    [[nodiscard]] HostHold<T> overwrite() const
    {
        return overwrite(all());
    }

    [[nodiscard]] DeviceHold hold(const Link &link, Access access) const
    {
        return hold(link, access, all());
    }

    [[nodiscard]] DeviceHold hold(const Link &link, Access access, const Box &box) const
    {
        return {buffer_, acquire(ferry_buffer_acquire_box, link.get(), access, box)};
    }

    [[nodiscard]] DeviceHold hold_tile(const Link &link, Access access, const Box &box) const
    {
        return {buffer_, acquire(ferry_buffer_acquire_tile, link.get(), access, box)};
    }

    void prefetch(const Link &link, const Box &box) const
    {
        ferry_box plain = detail::plain(box);
        check(ferry_buffer_prefetch_box(get(), link.get(), &plain));
    }

    void prefetch_tile(const Link &link, const Box &box) const
    {
        ferry_box plain = detail::plain(box);
        check(ferry_buffer_prefetch_tile(get(), link.get(), &plain));
    }

    ferry_buffer_stats stats() const
    {
        ferry_buffer_stats stats{};
        stats.struct_size = sizeof stats;
        check(ferry_buffer_get_stats(get(), &stats));
        return stats;
    }

  private:
    Buffer(T *memory, const ferry_shape &shape, const ferry_buffer_params &params, bool adopts)
    {
        ferry_buffer *buffer = nullptr;
        check(adopts ? ferry_buffer_adopt_shaped(memory, &shape, &params, &buffer)
                     : ferry_buffer_create_shaped(&shape, &params, &buffer));
        buffer_.reset(buffer, detail::destroy);
        check(ferry_buffer_get_shape(buffer, &shape_));
    }

    template <class Call>
    ferry_hold acquire(Call call, ferry_link *link, Access access, const Box &box) const
    {
        ferry_box plain = detail::plain(box);
        ferry_hold held{};
        check(call(get(), link, static_cast<ferry_access>(access), &plain, &held, nullptr));
        return held;
    }

    std::shared_ptr<ferry_buffer> buffer_;
    ferry_shape shape_{};
};

/* A launch's use of part of a coherent buffer. */
struct BoxUse {
    ferry_arg whole;
    ferry_box box;
    bool is_tile;
};

/* And of all of it. It does not keep the buffer alive. */
struct Use {
    ferry_arg arg;

    BoxUse box(const Box &part) const
    {
        return {arg, detail::plain(part), false};
    }

    BoxUse tile(const Box &part) const
    {
        return {arg, detail::plain(part), true};
    }
};

template <class T> Use in(const Buffer<T> &buffer)
{
    return {ferry_in(buffer.get())};
}

template <class T> Use out(const Buffer<T> &buffer)
{
    return {ferry_out(buffer.get())};
}

template <class T> Use inout(const Buffer<T> &buffer)
{
    return {ferry_inout(buffer.get())};
}

/* The work-items of a launch: a count, or cl::NDRanges. */
struct Range : ferry_ndrange {
    Range(std::size_t items) : ferry_ndrange{{items}, {}, {}}
    {
    }

    Range(const cl::NDRange &items, const cl::NDRange &group = cl::NullRange,
          const cl::NDRange &first = cl::NullRange)
        : ferry_ndrange{}
    {
        for (std::size_t i = 0; i < items.dimensions(); i++) {
            /* To the C call, a zero would only end the dimensions. */
            if (items.get()[i] == 0)
                throw Error(CL_INVALID_GLOBAL_WORK_SIZE, "the range has no work-items");
            global[i] = items.get()[i];
            local[i] = i < group.dimensions() ? group.get()[i] : 0;
            offset[i] = i < first.dimensions() ? first.get()[i] : 0;
        }
    }
};

namespace detail {

template <class T> ferry_arg argument(const T &value)
{
    if constexpr (std::is_same_v<T, Use>) {
        return value.arg;
    } else if constexpr (std::is_same_v<T, BoxUse>) {
        return (value.is_tile ? ferry_tiled : ferry_boxed)(value.whole, &value.box);
    } else if constexpr (std::is_same_v<T, ferry_arg>) {
        return value;
    } else if constexpr (std::is_same_v<T, cl::LocalSpaceArg>) {
        return ferry_value(nullptr, value.size_);
    } else if constexpr (std::is_base_of_v<cl::Memory, T> || std::is_same_v<T, cl::Sampler>) {
        return ferry_value(&value(), sizeof(cl_mem));
    } else {
        static_assert(!ferry_is_coherent<T>::value,
                      "a coherent buffer needs ferry::in, ferry::out or ferry::inout");
        static_assert(ferry_is_coherent<T>::value || std::is_trivially_copyable_v<T>,
                      "a kernel's argument is copied as bytes");
        static_assert(!std::is_pointer_v<std::decay_t<T>> || ferry_is_coherent<T>::value ||
                          std::is_same_v<T, cl_mem> || std::is_same_v<T, cl_sampler>,
                      "a kernel cannot use the host's pointer; for SVM, pass ferry_pointer(p)");
        return ferry_value(&value, sizeof(T)); /* NOLINT(bugprone-sizeof-expression) */
    }
}

template <class... Args>
void launch(const Link &link, const cl::Kernel &kernel, const Range &range, cl_event *event,
            const Args &...args)
{
    const std::array<ferry_arg, sizeof...(Args)> all{argument(args)...};
    check(ferry_launch(link.get(), kernel(), &range, sizeof...(Args), all.data(), event));
}

} // namespace detail

/* Each argument is in(), out() or inout() of a coherent buffer, a memory object or a sampler of
 * opencl.hpp, cl::Local(), a ferry_arg, or a value of just the type that the kernel declares. */
template <class... Args>
void launch(const Link &link, const cl::Kernel &kernel, const Range &range, const Args &...args)
{
    detail::launch(link, kernel, range, nullptr, args...);
}

template <class... Args>
[[nodiscard]] cl::Event launch_with_event(const Link &link, const cl::Kernel &kernel,
                                          const Range &range, const Args &...args)
{
    cl::Event event;
    detail::launch(link, kernel, range, &event(), args...);
    return event;
}

} // namespace ferry

template <class T> struct ferry_is_coherent<ferry::Buffer<T>> : std::true_type {
};

#endif
