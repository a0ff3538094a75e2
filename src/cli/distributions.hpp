#pragma once

#include <string>

#include "cli/command.hpp"

/// What the commands that ask for quantiles and histograms share.
namespace hearsay::cli {

Option quantiles_option();
Options binning_options();
/// Which rows of a stream to summarise, and how to reach them.
Options stream_options();
/// Asks the agent for a summary of the rows that `stream_options` choose, and prints its warnings.
/// `own` names the command's other parameters.
Json ask_about_stream(const Arguments& arguments, std::string_view summary, Parameters own);

void print_quantiles(const Json& result);
void print_bins(const Json& histogram, bool equal_width);
void print_histogram(const Json& result);

}  // namespace hearsay::cli
