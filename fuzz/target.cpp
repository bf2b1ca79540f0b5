#include "fuzz/target.h"

#include <new>

#include "fuzz/reading/second_reading.h"
#include "oracle/native/runner.h"
#include "support/error.h"

namespace tilesmith::fuzz {

std::shared_ptr<oracle::Runner> runner_of(Context& context) {
  if (!context.connection && !context.runner.empty())
    context.connection = std::make_shared<oracle::Runner>(context.runner);
  return context.connection;
}

void prepare(const FuzzTarget& target, Context& context) {
  if (target.needs_second_reading) readers_of(context);
}

const Variant& use_variant(Context& context, const Variant& picked) {
  context.variant = context.pinned.value_or(picked);
  if (!context.variant.optimization) context.variant.optimization = picked.optimization;
  if (context.on_variant) context.on_variant(context.variant);
  return context.variant;
}

std::optional<Failure> run_as_case(const FuzzTarget& target, const Context& context,
                                   const std::function<std::optional<Failure>()>& run) {
  const auto failure = [&](std::string_view kind, const std::exception& error) {
    return Failure{.kind = std::string(kind),
                   .blame = std::string(target.name),
                   .detail = error.what(),
                   .variant = context.variant};
  };
  try {
    return run();
  } catch (const InputError& error) {
    return failure(invalid_case, error);
  } catch (const std::bad_alloc& error) {
    return failure("out-of-memory", error);
  } catch (const DiskFault& error) {
    return Failure{std::string(missing_resource), std::string(the_disk), error.what()};
  } catch (const MissingDependency& error) {
    return failure(missing_resource, error);
  } catch (const std::exception& error) {
    return failure("internal-error", error);
  }
}

std::optional<Failure> run_case(const FuzzTarget& target, std::string_view text, Context& context) {
  return run_as_case(target, context, [&] { return target.run(text, context); });
}

}  // namespace tilesmith::fuzz
