extern float *samples, *results;
extern size_t row_bytes;
cl_int blur(void *user_data, const ferry_chunk *chunk);
