#include "runtime/gpu/device_runner.h"

#include <algorithm>
#include <utility>

namespace tilesmith {

DeviceRunner::DeviceRunner(const Plan& followed, const DeviceCode& code, Device& device)
    : PlanRunner(followed),
      device_(&device),
      kernels_(code.kernels),
      call_sizes_(followed.calls.size()) {
  using enum Plan::Area;
  require_fit(code.needs, device.info());
  if (!code.kernels.empty()) module_ = device.build(code.source);
  for (const auto& [area, ports] : {std::pair(Input, &plan().inputs), {Output, &plan().outputs}}) {
    for (const Plan::Port& port : *ports)
      grow(blocks(area).emplace_back(), port.open_shape.empty() ? port.bytes() : 0);
  }
  for (const int64_t bytes : plan().scratch) grow(blocks(Scratch).emplace_back(), bytes);
  grow(workspace_, plan().workspace);
  blocks(Constant).resize(plan().constants.size());
  for (size_t place = 0; place < plan().calls.size(); ++place) {
    const Plan::Call& call = plan().calls[place];
    for (const auto& [area, index, offset] : call.arguments) {
      invariant(area != Unused && offset == 0, "the plan is not for a device");
      if (area == Sizes)
        grow(call_sizes_[place].copy, std::ssize(call.sizing.value().sizes) * size_of(Type::I64));
      if (area != Constant || blocks(Constant)[index].memory) continue;
      const std::span<const std::byte> values = plan().constants[index].bytes();
      grow(blocks(Constant)[index], std::ssize(values));
      device.write(blocks(Constant)[index].memory, values);
    }
    launch_call(place, kernels_[call.kernel].setup);
  }
  device.finish();
}

DeviceRunner::~DeviceRunner() {
  device_->attach();
}

void DeviceRunner::grow(Block& block, int64_t bytes) {
  if (block.memory && block.bytes >= bytes) return;
  // A launch that is under way may still use the old one.
  if (block.memory) device_->finish();
  const int64_t more = grown(std::exchange(block, {}).bytes, bytes);
  block = {device_->allocate(more), more};
}

void DeviceRunner::reserve(const Plan::Place& block, int64_t bytes) {
  grow(blocks(block.area)[block.index], bytes);
}

void DeviceRunner::reserve_workspace(int64_t common, int64_t /*per_worker*/) {
  grow(workspace_, common);
}

void DeviceRunner::call(size_t place, std::span<const int64_t> sizes) {
  if (auto& [values, copy] = call_sizes_[place]; !std::ranges::equal(values, sizes)) {
    device_->write(copy.memory, std::as_bytes(sizes));
    values.assign(sizes.begin(), sizes.end());
  }
  launch_call(place, kernels_[plan().calls[place].kernel].body);
}

void DeviceRunner::launch_call(size_t place, std::span<const DeviceLaunch> launches) {
  std::vector<DeviceMemory> memory;
  for (const auto& [area, index, offset] : plan().calls[place].arguments)
    memory.push_back(
        (area == Plan::Area::Sizes ? call_sizes_[place].copy : blocks(area)[index]).memory);
  memory.push_back(workspace_.memory);
  launch_all(*device_, module_, launches, memory, call_sizes_[place].values);
}

void DeviceRunner::read(const Plan::Place& place, std::span<std::byte> bytes) {
  device_->read(blocks(place.area)[place.index].memory, bytes);
}

void DeviceRunner::write(size_t block, std::span<const std::byte> bytes) {
  device_->write(blocks(Plan::Area::Scratch)[block].memory, bytes);
}

void DeviceRunner::swap_blocks(const Plan::Swap& pair) {
  std::swap(blocks(Plan::Area::Scratch)[pair.from], blocks(Plan::Area::Scratch)[pair.to]);
}

std::span<std::byte> DeviceRunner::host_bytes(const Plan::Port& port, void* address) {
  return {static_cast<std::byte*>(address),
          static_cast<size_t>(byte_count(port.type, sizes().shape_of(port)))};
}

void DeviceRunner::run(std::span<void* const> inputs, std::span<void* const> outputs,
                       const AfterCall& after_call) {
  device_->attach();
  device_->use_stream(nullptr);
  upload(inputs);
  launch(after_call);
  download(outputs);
}

void DeviceRunner::run_in_place(std::span<void* const> inputs, std::span<void* const> outputs,
                                void* stream) {
  const auto borrowed = [&](std::span<void* const> addresses) {
    std::vector<Block> all;
    all.reserve(addresses.size());
    for (void* address : addresses) all.push_back({device_->borrow(address), INT64_MAX});
    return all;
  };
  std::array others = {borrowed(inputs), borrowed(outputs)};
  const auto exchange = [&](void* /*unused*/) {
    std::swap(blocks(Plan::Area::Input), others[0]);
    std::swap(blocks(Plan::Area::Output), others[1]);
  };
  device_->attach();
  device_->use_stream(stream);
  exchange(this);
  const std::unique_ptr<void, decltype(exchange)> and_back(this, exchange);
  launch();
}

double DeviceRunner::time_launches() {
  return device_->time([&] { launch(); });
}

void DeviceRunner::upload(std::span<void* const> inputs, std::span<void* const> outputs) {
  const auto send = [&](Plan::Area area, std::span<const Plan::Port> ports,
                        std::span<void* const> from) {
    for (size_t i = 0; i < from.size(); ++i) {
      const std::span<std::byte> bytes = host_bytes(ports[i], from[i]);
      grow(blocks(area)[i], std::ssize(bytes));
      device_->write(blocks(area)[i].memory, bytes);
    }
  };
  send(Plan::Area::Input, plan().inputs, inputs);
  send(Plan::Area::Output, plan().outputs, outputs);
}

void DeviceRunner::launch(const AfterCall& after_call) {
  follow_calls(after_call);
}

void DeviceRunner::download(std::span<void* const> outputs) {
  for (size_t i = 0; i < plan().outputs.size(); ++i) {
    read({Plan::Area::Output, i},
         host_bytes(plan().outputs[i], outputs.empty() ? keep_output(i, {}) : outputs[i]));
  }
}

}  // namespace tilesmith
