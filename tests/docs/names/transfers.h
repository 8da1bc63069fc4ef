extern void *mine;
extern cl_mem buffer;
