// LevelDB writes, reads, scans and compacts, in memory. Usage: leveldb SEED ROUNDS. Prints a checksum.
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <random>
#include <string>
#include <utility>

#include "leveldb/cache.h"
#include "leveldb/db.h"
#include "leveldb/env.h"
#include "leveldb/filter_policy.h"
#include "leveldb/helpers/memenv.h"
#include "leveldb/write_batch.h"

namespace leveldb {
namespace {

// Compacts between writes, not on a thread: every run then takes the same branches.
class OneThread : public EnvWrapper {
  public:
    using EnvWrapper::EnvWrapper;

    void Schedule(void (*function)(void *), void *argument) override {
        jobs.emplace_back(function, argument);
    }

    void catch_up() {
        for (; !jobs.empty(); jobs.pop_front())
            jobs.front().first(jobs.front().second);
    }

  private:
    std::deque<std::pair<void (*)(void *), void *>> jobs;
};

void expect(const Status &status) {
    if (!status.ok())
        std::abort();
}

std::string make_key(std::mt19937 &pick) {
    static const char *const tables[] = {"user/", "order/", "order/line/", "session/"};
    const char *table = tables[pick() % 4];
    return table + std::to_string(pick() % 4000);
}

void write(DB &db, std::mt19937 &pick) {
    WriteBatch batch;
    for (size_t changes = 1 + pick() % 6; changes > 0; changes--) {
        const std::string key = make_key(pick);
        if (pick() % 8)
            batch.Put(key, key + std::string(pick() % 60, 'v'));
        else
            batch.Delete(key);
    }
    expect(db.Write(WriteOptions(), &batch));
}

size_t look_up(DB &db, std::mt19937 &pick) {
    std::string value;
    return db.Get(ReadOptions(), make_key(pick), &value).ok() ? value.size() : 1;
}

size_t scan(DB &db, std::mt19937 &pick) {
    const std::unique_ptr<Iterator> row(db.NewIterator(ReadOptions()));
    const bool backwards = pick() % 5 == 0;
    size_t bytes = 0;
    row->Seek(make_key(pick));
    for (int rows = 0; rows < 30 && row->Valid(); rows++, backwards ? row->Prev() : row->Next())
        bytes += row->key().size() + row->value().size();
    return bytes;
}

size_t use_a_database(std::mt19937 &pick) {
    const std::unique_ptr<Env> memory(NewMemEnv(Env::Default()));
    const std::unique_ptr<const FilterPolicy> filter(NewBloomFilterPolicy(10));
    const std::unique_ptr<Cache> cache(NewLRUCache(256 << 10));
    OneThread env(memory.get());
    Options options;
    options.env = &env;
    options.filter_policy = filter.get();
    options.block_cache = cache.get();
    options.create_if_missing = true;
    options.write_buffer_size = 64 << 10;

    DB *opened = nullptr;
    expect(DB::Open(options, "/db", &opened));
    const std::unique_ptr<DB> db(opened);
    size_t checksum = 0;
    for (int step = 0; step < 8000; step++) {
        const size_t kind = pick() % 20;
        if (kind < 8)
            write(*db, pick);
        else
            checksum = checksum * 31 + (kind < 19 ? look_up(*db, pick) : scan(*db, pick));
        env.catch_up();
    }
    return checksum;
}

} // namespace
} // namespace leveldb

int main(int argc, char **argv) try {
    if (argc != 3)
        return 2;
    std::mt19937 pick(std::stoi(argv[1]));
    size_t checksum = 0;
    for (int rounds = std::stoi(argv[2]); rounds > 0; rounds--)
        checksum = checksum * 31 + leveldb::use_a_database(pick);
    std::printf("%zu\n", checksum);
    return 0;
} catch (...) {
    return 1;
}
