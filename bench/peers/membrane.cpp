// A square membrane of unit spacing and wave speed under Verlet, in plain loops.
//
//   membrane BEADS STEPS
//
// Prints one JSON line, whose "seconds" is the best of 3 runs. PEERS_DUMP=FILE gets the heights and
// then the velocities, as raw f64. Neighbouring half kicks are merged, so a step is two passes.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

int main(int argc, char** argv) {
    if (argc != 3) return 2;
    const int n = std::atoi(argv[1]), steps = std::atoi(argv[2]), width = n + 2;
    const double h = 0.1;
    std::vector<double> z(width * width), v(width * width);
    auto kick = [&](double time) {
        for (int row = 1; row <= n; ++row)
            for (int i = row * width + 1; i <= row * width + n; ++i)
                v[i] += time * (z[i - 1] + z[i + 1] + z[i - width] + z[i + width] - 4 * z[i]);
    };
    double best = INFINITY;
    for (int round = 0; round < 3; ++round) {
        std::fill(v.begin(), v.end(), 0.0);
        for (int y = 1; y <= n; ++y)
            for (int x = 1; x <= n; ++x) z[y * width + x] = std::sin(x / 10.0) * std::cos(y / 7.0);
        const auto start = std::chrono::steady_clock::now();
        kick(h / 2);
        for (int step = 1; step <= steps; ++step) {
            for (int i = 0; i < width * width; ++i) z[i] += h * v[i];
            kick(step < steps ? h : h / 2);
        }
        best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    if (const char* path = std::getenv("PEERS_DUMP")) {
        FILE* file = std::fopen(path, "wb");
        if (!file) return 1;
        for (const auto* half : {&z, &v})
            for (int row = 1; row <= n; ++row) std::fwrite(&(*half)[row * width + 1], sizeof(double), n, file);
        std::fclose(file);
    }
    std::printf("{\"seconds\":%.6g}\n", best);
}
