// Every operation of the public C++ interface, once, on the tables that bench/sweep/workloads.py writes.
#include <ctime>
#include <deque>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "harness.hpp"

namespace {

/// A file TABLE.COLUMN holds raw numbers, and TABLE.COLUMN.txt a string on each line.
class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

  template <class T>
  std::span<const T> numbers(const std::string& name) {
    const std::string& bytes = read(name);
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  driftmf::Ids ids(const std::string& name) {
    if (std::filesystem::exists(path_ / name)) return numbers<std::int64_t>(name);
    std::vector<std::string_view>& lines = lines_.emplace_back();
    for (std::string_view text = read(name + ".txt"); !text.empty();
         text.remove_prefix(lines.back().size() + 1)) {
      lines.push_back(text.substr(0, text.find('\n')));
    }
    return lines;
  }

  driftmf::RatingRows ratings(const std::string& table) {
    return {ids(table + ".user"),
            ids(table + ".item"),
            numbers<float>(table + ".rating"),
            {numbers<std::int64_t>(table + ".time")}};
  }

  driftmf::TrustRows trust() {
    return {ids("trust.truster"),
            ids("trust.trustee"),
            numbers<float>("trust.weight"),
            {numbers<std::int64_t>("trust.time")}};
  }

  [[nodiscard]] std::string model_file() const { return path_ / "model.driftmf"; }

 private:
  const std::string& read(const std::string& name) {
    std::string& bytes = files_.emplace_back(std::filesystem::file_size(path_ / name), '\0');
    if (!std::ifstream(path_ / name, std::ios::binary).read(bytes.data(), std::ssize(bytes)))
      throw std::runtime_error("cannot read " + name);
    return bytes;
  }

  std::filesystem::path path_;
  std::deque<std::string> files_;
  std::deque<std::vector<std::string_view>> lines_;
};

/// Reports two rows: the time on the clock, then that of all threads.
void measure(bench::Harness& harness, const std::string& operation, const std::function<void()>& work) {
  const std::clock_t started = std::clock();
  harness.report(operation, bench::seconds(work, 1), "s");
  harness.report(operation, static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC, "CPU s");
}

void time_queries(bench::Harness& harness, Folder& folder, const driftmf::Model& model) {
  driftmf::Ids users = folder.ids("predict.user");
  driftmf::Ids items = folder.ids("predict.item");
  measure(harness, "predict", [&] { std::ignore = model.predict(users, items); });
  users = folder.ids("recommend.user");
  measure(harness, "recommend", [&] { std::ignore = model.recommend(users); });
  items = folder.ids("similar.item");
  measure(harness, "similar", [&] { std::ignore = model.similar_items(items); });
  users = folder.ids("explain.user");
  items = folder.ids("explain.item");
  measure(harness, "explain", [&] { std::ignore = model.explain(users, items); });
  std::filesystem::remove(folder.model_file());
  measure(harness, "save", [&] { model.save(folder.model_file()); });
  measure(harness, "load_model", [&] { driftmf::load_model(folder.model_file()); });
  const driftmf::Tables added{folder.ratings("update")};
  measure(harness, "update", [&] { std::ignore = model.updated(added); });
}

void time_operations(bench::Harness& harness) {
  if (harness.ratings_file.empty()) throw std::invalid_argument("run it through: bench/run.py shapes");
  Folder folder(harness.ratings_file);
  const driftmf::Tables tables{folder.ratings("ratings"), folder.trust()};
  const auto load = [&] { return driftmf::Dataset(tables, {.length = "1y"}); };
  if (harness.wants("load")) measure(harness, "load", load);
  const driftmf::Dataset data = load();

  driftmf::Options options{{"threads", harness.threads}};
  if (harness.rank > 0) options["rank"] = harness.rank;
  if (harness.epochs > 0) options["epochs"] = harness.epochs;
  std::optional<driftmf::Model> model;
  measure(harness, "fit", [&] { model = driftmf::fit(harness.model, data, options); });
  if (model && harness.wants("queries")) time_queries(harness, folder, model->with_threads(harness.threads));
  if (!harness.wants("evaluate")) return;
  // As in Python, with the popularity baseline beside it.
  measure(harness, "evaluate", [&] {
    const driftmf::Split split = data.split_within();
    driftmf::evaluate(driftmf::fit(harness.model, split.train, options), split.test);
    driftmf::evaluate(driftmf::fit("popularity", split.train), split.test);
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::run(argc, argv, 0, time_operations); }
