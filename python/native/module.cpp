#include "handles.hpp"

PYBIND11_MODULE(_native, module)
{
    /* Never freed, since an exception may be raised while the interpreter shuts down. */
    static py::handle error = PyErr_NewExceptionWithDoc(
        "clferry.Error", "A call of the library failed. `code` is OpenCL's.", PyExc_RuntimeError,
        nullptr);
    module.attr("Error") = error;
    py::register_local_exception_translator([](std::exception_ptr thrown) {
        try {
            std::rethrow_exception(std::move(thrown));
        } catch (const ferry::Error &failure) {
            /* A name may have been cut inside a character. */
            py::object instance =
                error(py::bytes(failure.what()).attr("decode")("utf-8", "replace"));
            instance.attr("code") = failure.status();
            PyErr_SetObject(error.ptr(), instance.ptr());
        }
    });
    module.attr("version") = ferry_version();

    py::class_<Memory>(module, "Memory", py::buffer_protocol())
        .def_buffer([](const Memory &memory) {
            return py::buffer_info(memory.bytes, 1, "B", static_cast<py::ssize_t>(memory.size),
                                   memory.is_read_only);
        });
    bind_links(module);
    bind_arrays(module);
    bind_streams(module);
}
