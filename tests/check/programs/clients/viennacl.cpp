// Dense products and a sparse solve with ViennaCL, each compared with what must come out.
#define VIENNACL_WITH_OPENCL
#include <cmath>
#include <cstdio>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/linalg/norm_2.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>

using viennacl::linalg::norm_2;
using viennacl::linalg::prod;

static void judge(const char *name, float error)
{
    bool right = std::fabs(error) < 1e-3;
    std::printf("%s: %s, %a\n", name, right ? "right" : "wrong", error);
    if (!right)
        std::exit(1);
}

int main()
{
    const unsigned n = 77;
    std::vector<float> numbers(n);
    std::vector<std::vector<float>> rows(n, numbers);
    std::vector<std::map<unsigned, float>> bands(n);
    for (unsigned i = 0; i < n; i++) {
        numbers[i] = float(i + 1);
        bands[i][i] = rows[i][i] = 4;
        if (i > 0)
            bands[i][i - 1] = bands[i - 1][i] = rows[i][i - 1] = rows[i - 1][i] = -1;
    }
    viennacl::vector<float> x(n);
    viennacl::matrix<float> dense(n, n);
    viennacl::compressed_matrix<float> sparse(n, n);
    viennacl::copy(numbers, x);
    viennacl::copy(rows, dense);
    viennacl::copy(bands, sparse);

    judge("inner product", viennacl::linalg::inner_prod(x, x) - n * (n + 1) * (2 * n + 1) / 6.0F);
    viennacl::vector<float> y = prod(dense, x);
    viennacl::vector<float> z = prod(sparse, x);
    judge("sparse product", norm_2(y - z));
    viennacl::matrix<float> square = prod(dense, dense);
    viennacl::vector<float> twice = prod(square, x);
    z = prod(dense, y);
    judge("matrix product", norm_2(twice - z));
    z = viennacl::linalg::solve(sparse, y, viennacl::linalg::cg_tag(1e-7));
    judge("conjugate gradients", norm_2(z - x));
}
