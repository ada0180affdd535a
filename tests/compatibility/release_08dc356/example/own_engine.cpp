// Drives the engine's classes by hand, as a program written against release 08dc356 could.
#include <iostream>

#include <icsim/core/text.hpp>
#include <icsim/engine/critical_path.hpp>
#include <icsim/engine/shortcuts/replayer.hpp>
#include <icsim/scenario/scenario.hpp>

int main() {
  try {
    using namespace icsim;
    ScenarioFile file("hgx_h100_tp8");
    file.set(parse_override("stack=ideal", "the example"));
    const Scenario scenario = read_scenario(file.resolved_with({}));
    const Conditions& conditions = scenario.conditions;
    const auto ignore = [](Seconds /*now*/) {};

    Clock clock;
    Courier courier(*scenario.platform, clock, {Fidelity::analytic, {}, conditions.path, {}, false, ignore});
    Replayer replayer(courier, clock, Fidelity::analytic, {}, ignore);
    OperationBook book(*scenario.platform, conditions, Fidelity::analytic, 0);
    TaskRunner runner(*scenario.platform, scenario.programs.front(), conditions,
                      {clock, courier, &replayer, &book}, {});
    runner.run();
    RunResult result;
    book.report(result);
    trace_critical_path(scenario.programs.front(), runner.records(), result);
    std::cout << to_text(result.time) << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
