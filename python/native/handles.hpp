/* What the package's objects own. Each keeps alive all that it needs, so Python may collect them in
 * any order. OpenCL's handles cross as the integers of PyOpenCL's int_ptr. */
#ifndef CLFERRY_PYTHON_HANDLES_HPP
#define CLFERRY_PYTHON_HANDLES_HPP

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <clferry.hpp>

#include <deque>
#include <mutex>

namespace py = pybind11;

template <class Handle> Handle handle_at(std::uintptr_t address)
{
    return reinterpret_cast<Handle>(address); /* NOLINT(performance-no-int-to-ptr) */
}

inline std::uintptr_t address_of(const void *handle)
{
    return reinterpret_cast<std::uintptr_t>(handle);
}

/* Lets other threads run. Unlike pybind11's it cannot throw, so destructors may use it. */
class ReleasedGil {
  public:
    ReleasedGil() = default;
    ReleasedGil(const ReleasedGil &) = delete;
    ReleasedGil &operator=(const ReleasedGil &) = delete;

    ~ReleasedGil()
    {
        PyEval_RestoreThread(state_);
    }

  private:
    PyThreadState *state_ = PyEval_SaveThread();
};

/* For a call of the library that may wait. */
template <class Call> void without_gil(Call call)
{
    ReleasedGil released;
    ferry::check(call());
}

/* Destroying may wait too. */
template <class T> std::shared_ptr<T> owning(T *handle, void (*destroy)(T *))
{
    return {handle, [destroy](T *last) {
                ReleasedGil released;
                destroy(last);
            }};
}

/* An object's bytes, which it can neither free nor move meanwhile. */
class Export {
  public:
    Export(py::handle object, int flags)
    {
        if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0)
            throw py::error_already_set();
    }

    Export(const Export &) = delete;
    Export &operator=(const Export &) = delete;

    ~Export()
    {
        PyBuffer_Release(&view_);
    }

    const Py_buffer *operator->() const
    {
        return &view_;
    }

  private:
    Py_buffer view_{};
};

/* Bytes of the library's, for NumPy to view. */
struct Memory {
    std::shared_ptr<void> owner;
    void *bytes;
    std::size_t size;
    bool is_read_only;
};

class Link {
  public:
    Link(std::uintptr_t queue, const ferry_link_params &params);
    Link(const Link &) = delete;
    Link &operator=(const Link &) = delete;
    ~Link();

    const std::shared_ptr<ferry_link> &shared() const
    {
        return link_;
    }

    /* Returns the event, with a reference for the caller. */
    std::uintptr_t transfer(bool is_write, std::uintptr_t mem, py::handle host, std::size_t offset,
                            bool blocking, const std::vector<std::uintptr_t> &wait_for);
    Memory allocate_pinned(std::size_t size);
    std::uintptr_t allocate_pooled(std::size_t size);
    void finish();
    void trim();

  private:
    struct Transfer {
        cl::Event event;
        std::unique_ptr<Export> host;
    };

    /* A pooled buffer whose lessee is gone, and the references that it had before. */
    struct Lease {
        cl_mem pooled;
        cl_uint references;
    };

    struct Returns {
        std::mutex lock;
        std::vector<Lease> leases;
    };

    void forget_ended_transfers();
    void take_back_leases();

    std::shared_ptr<ferry_link> link_;
    std::deque<Transfer> transfers_;
    std::shared_ptr<Returns> returns_ = std::make_shared<Returns>();
};

std::vector<cl_event> events_at(const std::vector<std::uintptr_t> &addresses);

void bind_links(py::module_ &module);
void bind_arrays(py::module_ &module);
void bind_streams(py::module_ &module);

#endif
