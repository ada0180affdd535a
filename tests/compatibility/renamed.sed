# These names of release 08dc356 are aliases now, so its functions are defined under the new ones.
s/\bAgenda\b/EventQueue/g
s/\bSleeper\b/EventHandler/g
s/\bHoldup\b/WaitCause/g
s/\bStrand\b/Subflow/g
s/\bfor_each_strand\b/for_each_subflow/g
s/\blay_strand\b/lay_subflow/g
s/\bLab\b/TrialRunner/g
s/\bKnob\b/FitParameter/g
s/\bknobs_of\b/parameters_of/g
s/\bfit_knobs\b/fit_parameters/g
s/\bBill\b/CollectiveCosts/g
# These two are private, so no program could call them. One has another name, and the other has other parameters.
s/Router::search\(/Router::search_one(/
/Port::return_credit\(/d
