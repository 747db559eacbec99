/* The table's game, on reality.h. table.mjs describes it. */
#include <inttypes.h>
#include <reality.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { text_bytes = 65536 };

static const char* folder;
static int64_t sum;
static int64_t saved_cursor;
static char saved_player[129];
static const char* saved_reports;

static void check(int has_worked) {
    if (has_worked) return;
    printf("failed %s\n", reality_last_error());
    _Exit(1);
}

static void wait_a_frame(void) {
    const struct timespec frame = {0, 10000000};
    nanosleep(&frame, NULL);
}

static const char* path_of(const char* name) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* Empty when there is no such file. */
static const char* read_into(char* text, const char* name) {
    check(reality_read_file(path_of(name), text, text_bytes - 1) != REALITY_FAILED);
    return text;
}

static void load(void) {
    static char save[text_bytes];
    saved_reports = strchr(read_into(save, "saves/save.txt"), '\n');
    if (saved_reports)
        sscanf(save, "%" SCNd64 " %" SCNd64 "%*[ ]%128[^\n]", &sum, &saved_cursor, saved_player);
}

static void pair(const char* address, const char* option, const char* value) {
    char options[4096];
    const char* form = value ? "{\"playerId\":\"%s\",\"%s\":\"%s\"}" : "{\"playerId\":\"%s\"}";
    snprintf(options, sizeof options, form, saved_player, option, value);
    reality_pairing* pairing = reality_pairing_create_with_options(address, "vault", options);
    check(pairing != NULL);
    for (int32_t status = REALITY_PAIRING_STARTING; status != REALITY_PAIRING_PAIRED; wait_a_frame()) {
        const int32_t before = status;
        status = reality_pairing_update(pairing);
        check(status != REALITY_FAILED);
        if (status == REALITY_PAIRING_WAITING && status != before)
            printf("code %s %s\n", reality_pairing_code(pairing), reality_pairing_url(pairing));
    }
    const char* link = reality_pairing_link(pairing);
    check(reality_write_file(path_of("link.json"), link, strlen(link)) == REALITY_OK);
    reality_pairing_destroy(pairing);
}

static void ask(const char* verb, const char* link, const char* sender_id) {
    const int wants_code = strcmp(verb, "link-code") == 0;
    reality_request* request = NULL;
    if (wants_code) request = reality_request_create_link_code(link);
    if (strcmp(verb, "senders") == 0) request = reality_request_create_list_senders(link);
    if (strcmp(verb, "drop") == 0) request = reality_request_create_drop_sender(link, sender_id);
    for (int32_t status; (status = reality_request_update(request)) != REALITY_REQUEST_DONE; wait_a_frame())
        check(status != REALITY_FAILED);
    if (wants_code) printf("code %s\n", reality_request_link_code(request)->code);
    const reality_sender* sender = NULL;
    for (int32_t i = 0; (sender = reality_request_sender(request, i)); ++i)
        printf("sender %s %s\n", sender->id, sender->connector);
    reality_request_destroy(request);
}

static void show_connections(reality_request* request) {
    static const char* const states[] = {"starting", "waiting", "connected", "failed"};
    const reality_connection* it = NULL;
    for (int32_t status; (status = reality_request_update(request)) != REALITY_REQUEST_DONE; wait_a_frame()) {
        check(status != REALITY_FAILED);
        if (it) continue;
        it = reality_request_connection(request, 0);
        if (it) printf("code %s %s\n", it->code, it->url);
    }
    for (int32_t i = 0; (it = reality_request_connection(request, i)); ++i)
        printf("connection %s %s %s %s %s\n", it->id, it->connector, states[it->state], it->account,
               it->problem);
    reality_request_destroy(request);
}

static void apply(reality_client* client, const reality_signal* signal) {
    const int64_t count = reality_signal_integer(signal, "count", 0);
    char values[64];
    snprintf(values, sizeof values, "{\"count\":%" PRId64 "}", count);
    printf("signal %" PRId64 " %s\n", count, reality_signal_text(signal, "who", "nobody"));
    sum += count;
    if (count == 0) check(reality_client_decline(client, signal->sequence) == REALITY_OK);
    if (count >= 100) check(reality_client_report(client, "opened", values) == REALITY_OK);
}

static void save(reality_client* client) {
    static char text[text_bytes];
    const reality_position* position = reality_client_position(client);
    const int head = snprintf(text, sizeof text, "%" PRId64 " %" PRId64 " %s\n", sum, position->cursor,
                              position->player_id);
    snprintf(text + head, sizeof text - (size_t)head, "%s", reality_client_reports(client));
    reality_client_end_save(client,
                            reality_write_file(path_of("saves/save.txt"), text, strlen(text)) == REALITY_OK);
}

static void play(const char* link, const char* wish) {
    static char manifest[text_bytes];
    reality_client* client = reality_client_create(link, read_into(manifest, "manifest.json"), NULL);
    check(client != NULL);
    check(reality_client_enter_game_with_reports(client, saved_player, saved_cursor, saved_reports) ==
          REALITY_OK);
    for (char told[128] = "";; wait_a_frame()) {
        reality_client_update(client);
        for (const reality_signal* signal; (signal = reality_client_next_signal(client));)
            apply(client, signal);
        if (reality_client_take_reset(client)) sum = 0;
        if (reality_client_begin_save(client)) save(client);
        for (const char* line; (line = reality_client_next_log(client));) fprintf(stderr, "%s\n", line);

        const reality_progress progress = *reality_client_progress(client);
        char status[sizeof told];
        snprintf(status, sizeof status, "status %s%s%s, skipped %" PRId64,
                 reality_status_name(progress.status), progress.polling ? " polling" : "",
                 reality_client_link_rejected(client) ? " rejected" : "", progress.skipped);
        if (strcmp(status, told) != 0) puts(memcpy(told, status, sizeof told));
        if (progress.status == REALITY_STATUS_MISMATCH && wish) reality_client_relink(client);
    }
}

int main(int argc, char** argv) {
    static char link[text_bytes];
    setvbuf(stdout, NULL, _IONBF, 0);
    folder = argv[2];
    load();
    if (strcmp(argv[1], "pair") == 0) {
        pair(argv[3], "caFile", argc > 4 ? argv[4] : NULL);
    } else if (strcmp(argv[1], "pair-by") == 0) {
        pair(argv[3], "connector", "twitch");
    } else if (strcmp(argv[1], "connect") == 0) {
        show_connections(reality_request_create_connect(read_into(link, "link.json"), argv[3]));
    } else if (strcmp(argv[1], "connections") == 0) {
        show_connections(reality_request_create_list_connections(read_into(link, "link.json")));
    } else if (strcmp(argv[1], "end") == 0) {
        show_connections(reality_request_create_end_connection(read_into(link, "link.json"), argv[3]));
    } else if (strcmp(argv[1], "play") == 0) {
        play(read_into(link, "link.json"), argv[3]);
    } else {
        ask(argv[1], read_into(link, "link.json"), argv[3]);
    }
    return 0;
}
