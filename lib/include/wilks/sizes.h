/* The sizes of static memory for the C API, as constant expressions. wilks.h includes this.
 *
 * `type` is double, or float for the calls that end in _f. `columns` counts any intercept, the numeric columns, and
 * every level of each factor. Without SIMD, each size is within a few percent of the minimum, at any alignment. */
#ifndef WILKS_SIZES_H
#define WILKS_SIZES_H

#include <stddef.h>

/* wilks_fit_compact_glm. */
#define WILKS_COMPACT_GLM_BYTES(type, columns)                                       \
  (WILKS_QUADRATIC_BYTES(type, columns, 5, 26, 60, 236, 1880 + 276 * sizeof(type)) + \
   WILKS_SEPARATION_BYTES(type, columns) + 197)

/* wilks_fit_glm with a convex deviance, as with every default link, and with any family and link. */
#define WILKS_GLM_BYTES(type, columns)                                   \
  (WILKS_QUADRATIC_BYTES(type, columns, 6, 55, 164, 222 + 2 * (columns), \
                         3064 + (87 + 46 * (columns)) * sizeof(type)) +  \
   WILKS_SEPARATION_BYTES(type, columns) + 333)
#define WILKS_NONCONVEX_GLM_BYTES(type, columns)                                                                   \
  (WILKS_GLM_BYTES(type, columns) + sizeof(type) * (22 * (columns) + 29) + WILKS_64_BIT_BYTES(8 * (columns) + 8) + \
   WILKS_SAMPLE_ROWS(columns) * (sizeof(type) * ((columns) + 4) + 5 * sizeof(void*)))

/* wilks_make_predictor, for a fit with no NaN coefficient. */
#define WILKS_PREDICTOR_BYTES(type, columns) (WILKS_QUADRATIC_BYTES(type, columns, 1, 5, 0, 56, 496) + 54)

/* wilks_running_start and wilks_online_start, and the restores of their states. */
#define WILKS_RUNNING_BYTES(type, columns) (WILKS_QUADRATIC_BYTES(type, columns, 4, 13, 0, 42, 732) + (columns) + 78)
#define WILKS_ONLINE_BYTES(type, columns) \
  (WILKS_QUADRATIC_BYTES(type, columns, 16, 48, 34, 90, 1096 + 270 * sizeof(type)) + (columns) + 102)

/* wilks_fit_spline, with `knot_count` as in its options, or with `rows` for that if the options have none. */
#define WILKS_SPLINE_BYTES(type, rows, knot_count)                                                    \
  (sizeof(type) * (2 * (size_t)(rows) + 23 * (size_t)(knot_count) + 130) + 8 * (size_t)(knot_count) + \
   17 * sizeof(void*) + 19 + WILKS_SIMD_BYTES(2 * sizeof(type) * (rows) + 300 * (size_t)(knot_count) + 580))

/* wilks_fit_constrained_spline and wilks_fit_cyclic_spline, with the same arguments. */
#define WILKS_CONSTRAINED_SPLINE_BYTES(type, rows, knot_count) \
  (WILKS_SPLINE_BYTES(type, rows, knot_count) + 6 * sizeof(type) * ((size_t)(knot_count) + 2) + WILKS_SIMD_BYTES(64))
#define WILKS_CYCLIC_SPLINE_BYTES(type, rows, knot_count)                                                       \
  (WILKS_SPLINE_BYTES(type, rows, (knot_count) + 2) + sizeof(type) * ((rows) + 3 * (size_t)(knot_count) + 18) + \
   WILKS_SIMD_BYTES(192))

/* The rest are parts of those. */
#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(WILKS_NO_VECTORS)
#define WILKS_SIMD_BYTES(bytes) (bytes)
#else
#define WILKS_SIMD_BYTES(bytes) 0
#endif
#define WILKS_64_BIT_BYTES(bytes) (sizeof(void*) / 8 * (bytes))
#define WILKS_QUADRATIC_BYTES(type, p, a, b, c, word_count, simd_bytes)                                             \
  (sizeof(type) * (((a) * (size_t)(p) + (b)) * (p) + (c)) + sizeof(void*) * (word_count) + WILKS_64_BIT_BYTES(56) + \
   WILKS_SIMD_BYTES((simd_bytes) + 80))
#define WILKS_SEPARATION_BYTES(type, p) ((sizeof(type) * ((p) < 16 ? (p) : 16) + 2) * (p))
#define WILKS_SAMPLE_ROWS(p) (4 * (p) > 48 + WILKS_SIMD_BYTES(976) ? 4 * (size_t)(p) : 48 + WILKS_SIMD_BYTES(976))

#endif
