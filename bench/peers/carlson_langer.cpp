// The statistics of the `carlson-langer` scene, from a plain loop that shares no code with Hooke.
// Usage: carlson_langer [TRAVEL [DT]]
//
// Every block takes Heun steps while any slides, and one whose speed would turn negative stops. Between earthquakes the
// driver moves straight to the next slip, and during one it stands still.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

constexpr int BLOCKS = 200;
constexpr double COUPLING = 9, DROP = 0.01, HALVING_SPEED = 0.495, SETTLING = 20, LOW = 0.01, HIGH = 10;
// Positions are relative to the driver, with a copy of each free end beside it.
using Values = std::vector<double>;

static double pull(const Values& x, int i) { return -x[i] + COUPLING * (x[i - 1] - 2 * x[i] + x[i + 1]); }

static void mirror_ends(Values& x) {
    x[0] = x[1];
    x[BLOCKS + 1] = x[BLOCKS];
}

static double friction(double v) { return (1 - DROP) / (1 + std::max(v, 0.0) / HALVING_SPEED); }

// Steps until all are stuck.
static void earthquake(Values& x, double dt) {
    Values v(x.size()), a(x.size()), slides(x.size()), trial = x;
    for (double fastest = 1; fastest > 0;) {
        for (int i = 1; i <= BLOCKS; i++) {
            slides[i] = v[i] > 0 || pull(x, i) >= 1;
            a[i] = slides[i] * (pull(x, i) - friction(v[i]));
            trial[i] = x[i] + dt * v[i];
        }
        mirror_ends(trial);
        fastest = 0;
        for (int i = 1; i <= BLOCKS; i++) {
            double ahead = v[i] + dt * a[i], later = slides[i] * (pull(trial, i) - friction(ahead));
            x[i] += std::max(dt * (v[i] + ahead) / 2, 0.0);
            v[i] = std::max(v[i] + dt * (a[i] + later) / 2, 0.0);
        }
        for (double speed : v) fastest = std::max(fastest, speed);
        mirror_ends(x);
    }
}

// The likelihood of a truncated power law is greatest where the mean of ln(M/LOW) is the sample's.
static double exponent(double mean_log) {
    double range = std::log(HIGH / LOW), low = 1e-3, high = 10;
    while (high - low > 1e-9) {
        double b = (low + high) / 2;
        (1 / b - range / std::expm1(b * range) > mean_log ? low : high) = b;
    }
    return low;
}

int main(int count, char** words) {
    double travel = count > 1 ? std::atof(words[1]) : 1000, dt = count > 2 ? std::atof(words[2]) : 0.01;
    std::mt19937_64 random(1);
    Values x(BLOCKS + 2);
    for (double& place : x) place = std::uniform_real_distribution(-0.01, 0.01)(random);
    mirror_ends(x);
    double driver = 0, quakes = 0, single = 0, fitted = 0, logs = 0, slip = 0;
    while (driver < SETTLING + travel) {
        double most = -INFINITY, moment = 0, moved = 0;
        for (int i = 1; i <= BLOCKS; i++) most = std::max(most, pull(x, i));
        double wait = std::max(1 - most, 0.0) + 1e-12;
        for (double& place : x) place -= wait;
        driver += wait;
        Values before = x;
        earthquake(x, dt);
        if (driver < SETTLING) continue;
        for (int i = 1; i <= BLOCKS; i++) moment += x[i] - before[i], moved += x[i] != before[i];
        quakes++, single += moved == 1, slip += moment;
        if (LOW <= moment && moment <= HIGH) fitted++, logs += std::log(moment / LOW);
    }
    std::printf("%.0f earthquakes a metre, B = %.3f, share of one block %.3f, slip over travel %.4f\n", quakes / travel,
                exponent(logs / fitted), single / quakes, slip / BLOCKS / travel);
}
