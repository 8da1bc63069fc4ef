/* What real programs do that looks like a mistake and is none. */
#include "scenario.h"

/* The flag limits the host's access to that buffer, and this read is the driver's. */
SCENARIO(creation_from_no_access_storage, "legal")
{
    int *host = numbers(N);
    BUFFER(CL_MEM_USE_HOST_PTR | CL_MEM_HOST_NO_ACCESS, BYTES, host);
    VERIFY_BUFFER(BUFFER(CL_MEM_COPY_HOST_PTR, BYTES, host), N, i);
}

/* The two access flags exclude each other, so the driver copies nothing. */
static void fail_to_copy(int *host)
{
    cl_int status = CL_SUCCESS;
    clCreateBuffer(ctx, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, BYTES, host,
                   &status);
    EXPECT(status == CL_INVALID_VALUE);
}

SCENARIO(refused_creation_from_no_access_storage, "legal")
{
    int *host = numbers(N);
    BUFFER(CL_MEM_USE_HOST_PTR | CL_MEM_HOST_NO_ACCESS, BYTES, host);
    fail_to_copy(host);
}

SCENARIO(refused_creation_from_pending_read, "legal")
{
    int *host = zeros();
    READ(counting(), host, .async = true);
    fail_to_copy(host);
    FINISH(q);
    VERIFY(host, N, i);
}
