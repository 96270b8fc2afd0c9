// The spherepow verifier as a library, for C, C++ and any language that calls C.
//
// Documents (docs/files.md) and options are passed as JSON objects. An unknown option is bad input.
// Later versions may add keys and functions, but will not change the existing ones.
#ifndef SPHEREPOW_VERIFIER_H_
#define SPHEREPOW_VERIFIER_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The outcome of a call. The numbers are the exit statuses of `spherepow verify`. Only
// SPHEREPOW_HONEST and SPHEREPOW_FRAUD are verdicts on the proofs.
typedef enum spherepow_outcome {
  SPHEREPOW_HONEST = 0,
  SPHEREPOW_FRAUD = 1,
  SPHEREPOW_BAD_INPUT = 2,
  SPHEREPOW_COULD_NOT_VERIFY = 3,
  // Only spherepow_verify_openings returns this.
  SPHEREPOW_BAD_OPENINGS = 4
} spherepow_outcome;

// A verifier owns its devices' threads and its most recently used models. Several threads may use
// one verifier at once.
typedef struct spherepow_verifier spherepow_verifier;

// A cancellation lets another thread end calls early. A cancelled call returns
// SPHEREPOW_COULD_NOT_VERIFY.
typedef struct spherepow_cancellation spherepow_cancellation;

// These functions return the library's version, such as "0.1.0", and its arithmetic, such as
// "int8-v1". Do not free the strings.
const char* spherepow_version(void);
const char* spherepow_arithmetic(void);

// spherepow_verifier_create makes a verifier, and runs the self-test on each device. On success it
// sets *error to null. On failure it returns null, and sets *error to the reason. Both `options`
// and `error` may be null.
//
// The options are "engine", "device", "threads", "memory_limit" (in bytes), "models" and
// "max_work". They have the same meanings and defaults as in spherepow-verifier. No tuning file is
// read.
spherepow_verifier* spherepow_verifier_create(const char* options, char** error);

// spherepow_verifier_destroy frees a verifier. No call on that verifier may be in progress.
// `verifier` may be null.
void spherepow_verifier_destroy(spherepow_verifier* verifier);

// spherepow_verify judges proofs, and blocks until it has a result. `round` and `proofs` are the
// contents of a round file and a proofs file. The call sets *report to the verdict's JSON, or to
// the reason why there is no verdict. Both `options` and `report` may be null.
//
// The options are "rule", "sample", "seed", "distances" (true or false) and "timeout" (in seconds).
// They have the same meanings and defaults as in `spherepow verify`. If several verifiers must
// reach the same verdict, give them the same seed, and keep that seed secret from the prover.
spherepow_outcome spherepow_verify(spherepow_verifier* verifier, const char* round,
                                   size_t round_size, const char* proofs, size_t proofs_size,
                                   const char* options, char** report);

// spherepow_cancellation_create makes a cancellation. It returns null if there is no memory.
spherepow_cancellation* spherepow_cancellation_create(void);
// spherepow_cancel ends every call that uses `cancellation`. The calls end within about 20 ms.
// Later calls that use the same cancellation are ended too.
void spherepow_cancel(spherepow_cancellation* cancellation);
// spherepow_cancellation_destroy frees a cancellation. No call may still be using that
// cancellation. `cancellation` may be null.
void spherepow_cancellation_destroy(spherepow_cancellation* cancellation);

// spherepow_verify_cancellable is spherepow_verify with a cancellation. In this function and all
// below it, `cancellation` may be null.
spherepow_outcome spherepow_verify_cancellable(spherepow_verifier* verifier, const char* round,
                                               size_t round_size, const char* proofs,
                                               size_t proofs_size, const char* options,
                                               spherepow_cancellation* cancellation, char** report);

// The next four functions let a participant in a sealed round publish only a root and a count, in
// place of its proofs (docs/integration.md). Each sets *report to its result, or to the reason why
// there is no result. `report` may be null. spherepow_commit and spherepow_open need no verifier,
// and return SPHEREPOW_OK or SPHEREPOW_BAD_INPUT.

// spherepow_commit computes the root and count of the proofs. Its result is {"root": HEX, "count":
// N}.
spherepow_outcome spherepow_commit(const char* round, size_t round_size, const char* proofs,
                                   size_t proofs_size, char** report);

// spherepow_open opens the proofs that a seed selects. Its result is the contents of an openings
// file. The options are "seed", which is required, and "sample".
spherepow_outcome spherepow_open(const char* round, size_t round_size, const char* proofs,
                                 size_t proofs_size, const char* options, char** report);

// spherepow_verify_openings judges the contents of an openings file, as spherepow_verify judges
// proofs. The options "root", "count" and "seed" are required, and come from the chain. The other
// options are "sample", "distances" and "timeout". A verdict of fraud includes a proof of fraud,
// under "fraud_proof".
//
// The call returns SPHEREPOW_BAD_OPENINGS if openings are missing or do not lead to the root. The
// participant then earns nothing. SPHEREPOW_BAD_INPUT means that the caller made a mistake, and
// says nothing about the participant.
spherepow_outcome spherepow_verify_openings(spherepow_verifier* verifier, const char* round,
                                            size_t round_size, const char* openings,
                                            size_t openings_size, const char* options,
                                            spherepow_cancellation* cancellation, char** report);

// spherepow_verify_fraud_proof recomputes the one nonce of a proof of fraud. The report names a
// "root". SPHEREPOW_FRAUD means that whoever published that root cheated. SPHEREPOW_HONEST means
// only that the accusation is false.
//
// The options are "root", "count" and "timeout". If you give "root" and "count", they must match
// those in the proof of fraud, or the call returns SPHEREPOW_BAD_INPUT.
spherepow_outcome spherepow_verify_fraud_proof(spherepow_verifier* verifier, const char* proof,
                                               size_t proof_size, const char* options,
                                               spherepow_cancellation* cancellation, char** report);

// The next three functions take the contents of a round file. On success they return SPHEREPOW_OK,
// and set *error to null. On failure they return SPHEREPOW_BAD_INPUT or SPHEREPOW_COULD_NOT_VERIFY,
// and set *error to the reason. `error` may be null.
#define SPHEREPOW_OK SPHEREPOW_HONEST

// spherepow_preload loads the round's model on every device that can hold it, so that a later call
// need not wait.
spherepow_outcome spherepow_preload(spherepow_verifier* verifier, const char* round,
                                    size_t round_size, spherepow_cancellation* cancellation,
                                    char** error);

// spherepow_distance computes the distance of one nonce, and stores it in *distance.
spherepow_outcome spherepow_distance(spherepow_verifier* verifier, const char* round,
                                     size_t round_size, int64_t nonce,
                                     spherepow_cancellation* cancellation, double* distance,
                                     char** error);

// spherepow_next_target computes the next epoch's threshold, and stores it in *r_target
// (docs/protocol.md). `proofs` is how many proofs the round gave, and `wanted_proofs` is how many
// an epoch should have.
spherepow_outcome spherepow_next_target(const char* round, size_t round_size, int64_t proofs,
                                        int64_t wanted_proofs, double* r_target, char** error);

// spherepow_free frees an error or a report, and accepts null. An error or a report is null if
// there was no memory to hold it.
void spherepow_free(char* text);

#ifdef __cplusplus
}
#endif

#endif  // SPHEREPOW_VERIFIER_H_
