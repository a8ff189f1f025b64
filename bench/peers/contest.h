/* A peer's row: it takes turns with cenn on the same data, and its results are checked. */
#ifndef CENN_BENCH_PEERS_CONTEST_H
#define CENN_BENCH_PEERS_CONTEST_H

#include "bench/kernels/cases.h"
#include "bench/peers/peer.h"

/* The peers in this build. Returns NULL past the last. */
const Peer *peer_at(size_t index);

const char *peer_kernel(const Peer *peer);

/* Adds "peer:KERNEL/NAME" and its version to the report's context. */
void describe_peer(const Peer *peer);

const char *register_contest(const char *name, const Peer *peer, const Case *what, Problem problem);
const char *register_fixed_contest(const char *name, const Peer *peer, Problem problem);

/*
 * For a peer that needs many layers a call, the grid is cut into as many strips, and a small one is
 * repeated. cenn gets the same strips, so the two have one working set.
 */
Problem in_strips(Problem problem, size_t count);

/*
 * Sets the counters from the peer's time and cenn's for `cells` cells. Those may be more than the
 * problem has, if its grid was repeated.
 */
void count_contest(HarnessState *state, const Problem *problem, double cells, int flops_per_tap,
                   const double seconds[2]);

#endif
