#pragma once

// The whole library: the core, with tables, formulas and reports on top.

#include "core.hpp"
#include "export/export.hpp"
#include "model/arrays.hpp"
#include "model/by_group.hpp"
#include "model/family_names.hpp"
#include "model/gam.hpp"
#include "model/glm.hpp"
#include "model/net.hpp"
#include "model/saved_model.hpp"
#include "model/spline.hpp"
#include "model/streamed.hpp"
#include "plot/plot.hpp"
#include "report/csv.hpp"
#include "report/groups.hpp"
#include "report/inference.hpp"
#include "report/summary.hpp"
#include "table/read_table.hpp"
#include "table/table.hpp"
#include "table/table_stream.hpp"
#include "thread_pool.hpp"
