#include "equivalents.hpp"

namespace wilks::internal::formulas {

std::string_view find_function_equivalent(std::string_view name) {
  static constexpr Equivalent equivalents[] = {
      {"lo loess lowess smooth.spline pspline ps pb cs sm",
       "For a penalized smooth, write s(x) in gam. For fixed degrees of freedom, write ns(x, df = 4)."},
      {"rcs rcspline.eval nsk naturalSpline nSpline",
       "A restricted cubic spline with k knots is ns(x, df = k - 1), or ns(x, knots = c(...), Boundary.knots = c(...)) "
       "to choose them."},
      {"bSpline splineDesign", "Write bs(x, df = 5)."},
      {"lsp lspline", "A linear spline is bs(x, knots = c(...), degree = 1)."},
      {"pol", "Write poly(x, 2, raw = TRUE)."},
      {"fp", "Write each power as a term, as in log(x) + I(x^-2)."},
      {"t2", "For a surface in two variables, write te(x, z) in gam, or ns(x, 3) * ns(z, 3)."},
      {"Surv",
       "There are no survival models. For a constant hazard, fit event ~ x + offset(log(time)) with the poisson "
       "family."},
      {"strata strat fe i catg", "For an intercept for each level, write factor(g)."},
      {"Error",
       "There are no error strata. Write the blocks as terms, as in block + block:plot, or use --cluster block."},
      {"cluster", "Use --cluster COLUMN, or the option cluster in C++."},
      {"frailty random re", "For random intercepts, write (1 | g) in gam."},
      {"weights", "Use --weights EXPR, or the option weights in C++."},
      {"subset which filter", "Use --subset with a condition, or with row numbers such as -c(3, 17)."},
      {"cut2 ntile cut_number quantcut",
       "For bands of equal counts, write cut(x, quantile(x, 0:4/4), include.lowest = TRUE)."},
      {"findInterval cut_width cut_interval", "Write cut(x, breaks), with labels = FALSE for the band's number."},
      {"Pair", "For paired values, write their difference, as in a - b ~ 1."},
      {"paste paste0", "To combine factors, write interaction(a, b)."},
      {"if_else fifelse case_when recode switch replace", "Write ifelse(condition, yes, no)."},
      {"fct_collapse fct_recode", "Write factor(g, levels = c(...), labels = c(...)). A repeated label merges levels."},
      {"fct_relevel", "Write relevel(g, \"reference\")."},
      {"reorder fct_reorder fct_infreq fct_rev levels scored", "List the levels, as in factor(g, levels = c(...))."},
      {"as_factor", "Write factor(g)."},
      {"addNA fct_explicit_na", "Write ifelse(is.na(g), \"missing\", g)."},
      {"coalesce replace_na", "Write ifelse(is.na(x), 0, x)."},
      {"na.omit complete.cases", "Remove it: rows with a missing value are always dropped."},
      {"between", "Write I(x >= low & x <= high)."},
      {"contrasts contr.sum contr.helmert contr.treatment contr.poly contr.SAS",
       "Contrasts go in C(), as in C(g, sum)."},
      {"logit", "Write qlogis(p)."},
      {"expit invlogit inv.logit ilogit sigmoid", "Write plogis(x)."},
      {"probit", "Write qnorm(p)."},
      {"ln logb", "Write log(x), or log(x, base)."},
      {"pow power", "Write I(x^p)."},
      {"center centre standardize zscore std", "Write scale(x), or scale(x, scale = FALSE) to centre only."},
      {"boxcox bcPower", "Write the power, as in I((x^0.5 - 1)/0.5)."},
      {"as.matrix matrix model.matrix rowSums rowMeans",
       "Write each column, as in x + z for terms or I(x + z) for their sum."},
      {"ymd dmy mdy as_date strptime as.POSIXlt",
       "Write as.Date(x) or as.POSIXct(x), with format = \"%d/%m/%Y\" for another notation."},
      {"lag lead diff cumsum rank order ave seq_along row_number",
       "It depends on other rows, so compute it as a column of the table first."},
  };
  return find_remedy(equivalents, name);
}

std::string_view find_argument_equivalent(std::string_view name) {
  static constexpr Equivalent equivalents[] = {
      {"offset", "an offset is a term. Write + offset(log(exposure))"},
      {"data", "the table is not part of the formula. Give it as the next argument"},
      {"family link weights subset", "this is not part of the formula. Use the option of that name, such as --family"},
      {"contrasts", "contrasts go in the term, as in C(g, sum)"},
  };
  return find_remedy(equivalents, name);
}

}  // namespace wilks::internal::formulas
