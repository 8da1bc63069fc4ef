/* The game of life, with the left and right halves of the board on two contexts. Each has only its
 * tile, and gets one column of the other's as a halo. A glider crosses from one to the other. */
#include "example.hpp"

#include <iostream>

static const char *const source =
    "kernel void step_on(global const uchar *now, global uchar *next) {"
    "    int pitch = get_global_size(0) + 2;"
    "    int at = (get_global_id(1) + 1) * pitch + get_global_id(0) + 1, alive = 0;"
    "    for (int i = 0; i < 9; i++)"
    "        alive += now[at + (i / 3 - 1) * pitch + i % 3 - 1];"
    "    next[at] = alive == 3 || (alive == 4 && now[at]);"
    "}";

constexpr std::size_t side = 64, half = side / 2, moves = 40, steps_a_move = 4;
constexpr std::array<std::array<std::size_t, 2>, 5> glider{
    {{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}}};

int main()
try {
    using Board = ferry::Buffer<cl_uchar>;
    std::array<Board, 2> boards{Board({side, side}), Board({side, side})};
    for (auto [x, y] : glider)
        boards[0].write()(x, y) = 1;

    std::array<ferry::Link, 2> links{ferry::Link(open_queue()), ferry::Link(open_queue())};
    std::array<cl::Kernel, 2> kernels{build_kernel(links[0].queue(), source, "step_on"),
                                      build_kernel(links[1].queue(), source, "step_on")};
    for (std::size_t step = 0; step < moves * steps_a_move; step++) {
        for (std::size_t i = 0; i < 2; i++) {
            ferry::Box tile{{i * half, 0}, {half, side}, {1, 1}};
            ferry::launch(links[i], kernels[i], cl::NDRange(half, side),
                          ferry::in(boards[step % 2]).tile(tile),
                          ferry::out(boards[1 - step % 2]).tile(tile));
        }
    }

    ferry::HostHold<const cl_uchar> cells = boards[0].read();
    std::size_t alive = 0;
    std::size_t in_place = 0;
    for (cl_uchar cell : cells)
        alive += cell;
    for (auto [x, y] : glider)
        in_place += cells(x + moves, y + moves);
    bool right = alive == glider.size() && in_place == alive;
    std::cout << (right ? "The glider has crossed" : "The glider is LOST") << ", and "
              << boards[0].stats().device_to_device_bytes
              << " bytes of a board went between contexts.\n";
    return right ? 0 : 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
