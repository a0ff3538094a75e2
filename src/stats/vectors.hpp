#pragma once

/// Compiles a function once for each width of vector, and lets the loader pick the widest that the processor
/// has. No result may depend on the width.
#if defined(__x86_64__) && defined(__gnu_linux__)
#define HEARSAY_WIDE_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define HEARSAY_WIDE_VECTORS
#endif
