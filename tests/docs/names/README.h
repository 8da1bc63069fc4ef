extern cl_mem buffer;
extern void *data;
extern float *values, factor;
