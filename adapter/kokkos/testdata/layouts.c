/* Compiles only if the probe's declarations agree with Kokkos's. */
#include <impl/Kokkos_Profiling_C_Interface.h>

#include "../probe/kokkos_tools.h"

#define SAME(ours, theirs) _Static_assert((size_t)(ours) == (size_t)(theirs), #ours)
#define SIZE(ours, theirs) SAME(sizeof(struct kokkos_##ours), sizeof(struct Kokkos_##theirs))
#define FIELD(ours, our_field, theirs, their_field)                                                                    \
    SAME(offsetof(struct kokkos_##ours, our_field), offsetof(struct Kokkos_Tools_##theirs, their_field));              \
    SAME(sizeof((struct kokkos_##ours *)0)->our_field, sizeof((struct Kokkos_Tools_##theirs *)0)->their_field)

SIZE(space, Profiling_SpaceHandle);
SIZE(settings, Tools_ToolSettings);
SIZE(actions, Tools_ToolProgrammingInterface);
SIZE(variable, Tools_VariableInfo);
SIZE(value, Tools_VariableValue);
SIZE(goal, Tools_OptimzationGoal);

FIELD(settings, global_fencing, ToolSettings, requires_global_fencing);
FIELD(actions, fence, ToolProgrammingInterface, fence);
FIELD(variable, type, VariableInfo, type);
FIELD(variable, category, VariableInfo, category);
FIELD(variable, domain, VariableInfo, valueQuantity);
FIELD(variable, set.count, VariableInfo, candidates.set.size);
FIELD(variable, set.values, VariableInfo, candidates.set.values);
FIELD(variable, range.lower, VariableInfo, candidates.range.lower);
FIELD(variable, range.upper, VariableInfo, candidates.range.upper);
FIELD(variable, range.step, VariableInfo, candidates.range.step);
FIELD(variable, range.open_lower, VariableInfo, candidates.range.openLower);
FIELD(variable, range.open_upper, VariableInfo, candidates.range.openUpper);
FIELD(value, scalar, VariableValue, value);
FIELD(value, variable, VariableValue, metadata);
FIELD(goal, direction, OptimzationGoal, goal);

SAME(KOKKOS_TEXT, KOKKOS_TOOLS_TUNING_STRING_LENGTH);
SAME(KOKKOS_DOUBLE, kokkos_value_double);
SAME(KOKKOS_INT64, kokkos_value_int64);
SAME(KOKKOS_STRING, kokkos_value_string);
SAME(KOKKOS_SET, kokkos_value_set);
SAME(KOKKOS_RANGE, kokkos_value_range);
SAME(KOKKOS_UNBOUNDED, kokkos_value_unbounded);
