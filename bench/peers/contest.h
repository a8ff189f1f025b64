/* A peer's row: it takes turns with cenn on the same data, and its results are checked. */
#ifndef CENN_BENCH_PEERS_CONTEST_H
#define CENN_BENCH_PEERS_CONTEST_H

#include "bench/kernels/cases.h"
#include "bench/peers/peer.h"

/* Those in this build; NULL past the last. */
const Peer *peer_at(size_t index);

const char *peer_kernel(const Peer *peer);

/* Adds "peer:KERNEL/NAME" and its version to the report's context. */
void describe_peer(const Peer *peer);

const char *register_contest(const char *name, const Peer *peer, const Case *what, Problem problem);

#endif
