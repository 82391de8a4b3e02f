#include "sampler/protocol.h"

#include "worker/credentials.h"

void protocol_wire_brief(struct wire *wire, struct brief *brief)
{
    struct sampler_settings *settings = &brief->settings;

    WIRE(wire, settings->interval, DURATION_MAX);
    WIRE(wire, settings->latency, DURATION_MAX);
    WIRE(wire, settings->rounds, UINT64_MAX);
    WIRE(wire, settings->thrift, INT32_MAX);
    WIRE(wire, settings->tells_only_changes, true);
    WIRE(wire, settings->length, DURATION_MAX);
    WIRE(wire, settings->read.stop, STOP_ALWAYS);
    WIRE(wire, settings->read.lines, true);
    WIRE(wire, settings->read.only_own_lines, true);
    wire_name(wire, &settings->read.debuginfod);
    WIRE(wire, brief->start, INT64_MAX);
    WIRE(wire, brief->reaper, INT32_MAX);
    WIRE(wire, brief->has_children, true);
    WIRE(wire, brief->must_ask, true);
    WIRE(wire, brief->avoid_files, true);
    WIRE(wire, brief->room, SIZE_MAX);
}

void protocol_wire_news(struct wire *wire, struct news *news)
{
    WIRE(wire, news->rounds, UINT64_C(1) << 40);
    WIRE(wire, news->length, DURATION_MAX);
    WIRE(wire, news->has_seen_fork, true);
    WIRE(wire, news->farewell, FAREWELL_WORN);
}

void protocol_wire_roster(struct wire *wire, struct roster *roster)
{
    WIRE(wire, roster->is_over, true);
    WIRE_LENGTH(wire, &roster->newcomers, WORKER_MAX_PROCESSES);
    VEC_EACH (newcomer, &roster->newcomers) {
        WIRE(wire, newcomer->pid, INT32_MAX);
        WIRE(wire, newcomer->live_tid, INT32_MAX);
        wire_string(wire, &newcomer->status, CREDENTIALS_MAX_STATUS);
    }
}

/* A worker is the same program, and trusts its watcher. */
void protocol_wire_sighting(struct wire *wire, struct sighting *sighting)
{
    struct capture *capture = &sighting->capture;

    wire_bytes(wire, &sighting->counters, sizeof sighting->counters);
    WIRE(wire, sighting->call.status, CALL_GONE);
    WIRE(wire, sighting->call.number, UINT64_MAX);
    wire_bytes(wire, sighting->call.args, sizeof sighting->call.args);
    WIRE(wire, sighting->call.sp, UINT64_MAX);
    WIRE(wire, sighting->call.pc, UINT64_MAX);
    WIRE(wire, sighting->hit_call, true);
    WIRE(wire, sighting->is_disowned, true);
    WIRE(wire, sighting->stop_length, DURATION_MAX);
    WIRE(wire, sighting->gap, stack_gap_names.count - 1);
    if (sighting->gap != GAP_NONE)
        return;
    wire_bytes(wire, &capture->registers, sizeof capture->registers);
    WIRE(wire, capture->stack_address, UINT64_MAX);
    WIRE(wire, capture->stack_size, sizeof capture->stack);
    wire_bytes(wire, capture->stack, capture->stack_size);
}
