extern cl_mem buffer;
extern float *values;
extern const char *handler;
extern cl_context other_context;
extern cl_command_queue other_queue;
extern cl_kernel other_kernel;
extern ferry_link *other_link;

struct job {
    cl_ulong input;
};

bool next_frame(void *memory);
