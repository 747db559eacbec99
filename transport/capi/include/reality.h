/* Reality Bridge for games: pair with a bridge, receive its signals, apply each of them once, and report
 * back.
 *
 * THREADS. Use each handle from one thread at a time; a client and its game count as one handle. The
 * library never calls you, so there are no callbacks. No function waits for the network, a name lookup or
 * the disk unless its comment says that it does. Functions that take no handle may be called from any thread.
 *
 * ERRORS. A function that fails returns NULL or REALITY_FAILED, and reality_last_error() says why. No
 * exception leaves the library. A NULL handle is such a failure, and may always be destroyed.
 *
 * TEXT is UTF-8 and ends with a zero. The library copies what you pass. What it returns is its own, and lasts
 * until the next call with the same handle. Options are a JSON object, or NULL for the defaults.
 *
 * GROWTH. Later releases add functions, options, constants, JSON members, and members at the end of structs.
 * Only the library allocates those structs.
 */
#ifndef REALITY_H
#define REALITY_H

/* This is C, also when C++ includes it. */
/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(REALITY_BUILDING)
#define REALITY_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define REALITY_API __attribute__((visibility("default")))
#else
#define REALITY_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct reality_pairing reality_pairing;
typedef struct reality_request reality_request;
typedef struct reality_client reality_client;
typedef struct reality_game reality_game;
typedef struct reality_check reality_check;

enum { REALITY_OK = 0, REALITY_FAILED = -1, REALITY_NO_FILE = -2 };

/* Such as "0.2.0". */
REALITY_API const char* reality_version(void);

/* The place and cause of this thread's last failure. It lasts until the next one. */
REALITY_API const char* reality_last_error(void);

/* Replaces a file, which only its owner may then read. After a crash it holds the old bytes or all of the
 * new. Waits for the disk, so keep it off the frame's thread. For links, and for your own saves. */
REALITY_API int32_t reality_write_file(const char* path, const void* bytes, size_t size);
/* Gives a file's size, REALITY_NO_FILE or REALITY_FAILED, and copies as much of it as fits. Waits for the
 * disk. On Windows it also takes a UTF-8 path, and finishes a reality_write_file that a crash cut short. */
REALITY_API int64_t reality_read_file(const char* path, void* bytes, size_t capacity);

/* ---- Pairing: how a device gets its link ---- */

enum {
    REALITY_PAIRING_STARTING = 0,
    REALITY_PAIRING_WAITING = 1, /* Show the code until someone confirms it. */
    REALITY_PAIRING_PAIRED = 2   /* Store the link. */
};

/* The address must be https, or http to this machine. It may end in "#pin=...", which the link keeps. */
REALITY_API reality_pairing* reality_pairing_create(const char* bridge_url, const char* game_id);
/* For a game with a save. If one of that player's senders confirms the code, the link is that player's, and
 * the save goes on. `player_id` is the save's; it may be NULL or empty. */
REALITY_API reality_pairing* reality_pairing_create_for_player(const char* bridge_url, const char* game_id,
                                                               const char* player_id);
/* Options: "playerId", as above, and "caFile", a PEM file of the authorities to trust in place of the
 * system's. The link keeps those too. With "connector", it pairs by connecting an account there. */
REALITY_API reality_pairing* reality_pairing_create_with_options(const char* bridge_url, const char* game_id,
                                                                 const char* options);
/* Also cancels. */
REALITY_API void reality_pairing_destroy(reality_pairing* pairing);
/* Call it each frame. Gives a REALITY_PAIRING_ value, or REALITY_FAILED once this pairing cannot succeed. */
REALITY_API int32_t reality_pairing_update(reality_pairing* pairing);
/* Empty while starting. */
REALITY_API const char* reality_pairing_code(reality_pairing* pairing);
/* Where to enter the code, for a pairing with a connector. Otherwise empty. */
REALITY_API const char* reality_pairing_url(reality_pairing* pairing);
/* JSON that holds a secret: keep it apart from saves and logs. Fails until paired. */
REALITY_API const char* reality_pairing_link(reality_pairing* pairing);

/* ---- Senders: the outside accounts that are tied to a link's player ---- */

enum { REALITY_REQUEST_PENDING = 0, REALITY_REQUEST_DONE = 1 };

typedef struct reality_link_code {
    int64_t expires_at_ms; /* Since 1970, on the bridge's clock. */
    const char* code;      /* Whoever sends it to a connector becomes a sender. */
} reality_link_code;

typedef struct reality_sender {
    int64_t linked_at_ms;
    int64_t expires_at_ms; /* 0 when it does not end. */
    const char* id;
    const char* connector;
} reality_sender;

/* Each starts one request, which is tried once and needs no client. */
REALITY_API reality_request* reality_request_create_link_code(const char* link);
REALITY_API reality_request* reality_request_create_list_senders(const char* link);
REALITY_API reality_request* reality_request_create_drop_sender(const char* link, const char* sender_id);
/* Also cancels. */
REALITY_API void reality_request_destroy(reality_request* request);
/* Call it each frame. Gives a REALITY_REQUEST_ value, or REALITY_FAILED. */
REALITY_API int32_t reality_request_update(reality_request* request);
/* Fails until done. */
REALITY_API const reality_link_code* reality_request_link_code(reality_request* request);
/* Counts from 0, and gives NULL past the last. Fails until done. */
REALITY_API const reality_sender* reality_request_sender(reality_request* request, int32_t index);

/* ---- Connections: the accounts, such as a Twitch channel, whose events go to a link's player ---- */

enum {
    REALITY_CONNECTION_STARTING = 0,
    REALITY_CONNECTION_WAITING = 1, /* Show the code and the URL. */
    REALITY_CONNECTION_CONNECTED = 2,
    REALITY_CONNECTION_FAILED = 3 /* Show the problem. Only a new connection helps. */
};

/* A text that does not apply is empty. */
typedef struct reality_connection {
    int64_t expires_at_ms; /* Of the code. */
    int64_t state;         /* A REALITY_CONNECTION_ value. */
    const char* id;
    const char* connector;
    const char* account;
    const char* code;
    const char* url;
    const char* problem; /* A connected one may have one too. */
} reality_connection;

/* These are requests like those above. This one is pending until the account is connected. */
REALITY_API reality_request* reality_request_create_connect(const char* link, const char* connector);
REALITY_API reality_request* reality_request_create_list_connections(const char* link);
/* The bridge revokes the account's token. */
REALITY_API reality_request* reality_request_create_end_connection(const char* link,
                                                                   const char* connection_id);
/* Counts from 0, and gives NULL past the last. While connecting, the first comes as soon as it has a code. */
REALITY_API const reality_connection* reality_request_connection(reality_request* request, int32_t index);

/* ---- The client: verify, hand over, wait for the save, acknowledge ---- */

enum {
    REALITY_STATUS_WAITING = 0, /* No game is in progress. */
    REALITY_STATUS_CONNECTING = 1,
    REALITY_STATUS_OPEN = 2,
    REALITY_STATUS_RETRYING = 3, /* The bridge or the save is failing. The client never gives up. */
    REALITY_STATUS_MISMATCH = 4, /* The save is another player's: offer to relink or unlink. */
    REALITY_STATUS_REVOKED = 5,  /* Delete the link and offer to pair. Final. */
    REALITY_STATUS_CLOSED = 6    /* After stop or unlink. Final. */
};

typedef struct reality_progress {
    int64_t received;  /* The highest sequence that the bridge has sent. */
    int64_t delivered; /* The highest that the game has taken. */
    int64_t durable;   /* The highest that is saved and acknowledged. */
    int64_t skipped;   /* How many signals were passed over: expired, undeclared, lost or reset. */
    int64_t lost;      /* How many of those the bridge had lost or pruned. */
    int64_t refused;   /* How many deliveries were refused, as for a bad signature. */
    int32_t status;    /* A REALITY_STATUS_ value. */
    int32_t polling;   /* 1 while signals come by polling. */
    int32_t settled;   /* 1 when nothing waits to be taken, saved or told to the bridge. */
} reality_progress;

/* For a game with its own state. `manifest` is the JSON that the bridge was given.
 * Options: "pollOnly" and "fromNow" (booleans), "audience" (a string). */
REALITY_API reality_client* reality_client_create(const char* link, const char* manifest,
                                                  const char* options);
/* For a game on our engine, which then takes the signals itself. A game has one client at a time. */
REALITY_API reality_client* reality_client_create_for_game(const char* link, reality_game* game,
                                                           const char* options);
/* Safe at any moment: what was not acknowledged comes again. */
REALITY_API void reality_client_destroy(reality_client* client);

/* Call it each frame. Trouble with the network is no failure: it shows in the status and the log. */
REALITY_API int32_t reality_client_update(reality_client* client);
/* For a program without frames. Sleeps until an update is due, and for `timeout_ms` at most. */
REALITY_API int32_t reality_client_wait(reality_client* client, int32_t timeout_ms);
REALITY_API const reality_progress* reality_client_progress(reality_client* client);
/* Such as "open"; "unknown" for any other number. It lasts for ever. */
REALITY_API const char* reality_status_name(int32_t status);
/* The next line for your log, or NULL. Lines hold no secret. The last 64 are kept. */
REALITY_API const char* reality_client_next_log(reality_client* client);

/* Gives 1 while the bridge does not know the link, as before a restore, or holds it expired when this
 * device's clock does not; else 0. The client keeps trying, so keep the link. You may offer to pair again. */
REALITY_API int32_t reality_client_link_rejected(reality_client* client);
/* Gives 1, once, when the player was reset after this game began; else 0. Start a new game then. Ask each
 * frame, after taking signals and before saving. */
REALITY_API int32_t reality_client_take_reset(reality_client* client);

/* On a mismatch: gives the save to the link's player, whose signals then come from the first. */
REALITY_API int32_t reality_client_relink(reality_client* client);
/* Stops, and tells the bridge that the link is over. Delete your copy of it. */
REALITY_API int32_t reality_client_unlink(reality_client* client);
/* Stops reading. Go on updating and saving until `settled`, and the bridge hears of all that was taken. */
REALITY_API int32_t reality_client_stop(reality_client* client);

/* ---- Saves that you write ---- */

/* Gives 0 for a game with a "savePath", else 1: nothing is then acknowledged unless you use the two below. */
REALITY_API int32_t reality_client_needs_saves(reality_client* client);
/* Gives 1 when the client wants a save now, else 0. Take a snapshot before anything else, and write it on any
 * thread. No other save is asked for until reality_client_end_save. */
REALITY_API int32_t reality_client_begin_save(reality_client* client);
/* `durable` is 1 once that snapshot is synced to the disk, and only then are its signals acknowledged.
 * With 0, the client asks again later. */
REALITY_API int32_t reality_client_end_save(reality_client* client, int32_t durable);

/* ---- A game with its own state ---- */

/* How far a game has got in a player's signals. It belongs in every save, beside their effects. */
typedef struct reality_position {
    int64_t cursor;
    const char* player_id; /* At most 128 ASCII characters. Empty until the game has taken a signal. */
} reality_position;

enum {
    REALITY_VALUE_INTEGER = 0,
    REALITY_VALUE_NUMBER = 1,
    REALITY_VALUE_BOOLEAN = 2,
    REALITY_VALUE_CHOICE = 3,
    REALITY_VALUE_TEXT = 4
};

/* It is within the bounds that your manifest declares. */
typedef struct reality_value {
    int64_t integer; /* A number without its fraction; 1 or 0 for a boolean. */
    double number;
    const char* name;
    const char* text; /* NULL unless it is a choice or a text. A stranger may have written a text. */
    int32_t type;     /* A REALITY_VALUE_ constant. */
} reality_value;

typedef struct reality_signal {
    int64_t sequence;
    int64_t received_at_ms; /* When the bridge accepted it, since 1970. */
    const char* name;       /* One that the manifest declares, such as "hook.door". */
    const char* source;
    const char* id;
    const char* jws;                    /* The signed form, for a game that keeps proof. */
    const reality_value* const* values; /* In the manifest's order, and then NULL. */
} reality_signal;

/* Each gives the signal's value of that name, or `fallback` when it has none of that kind. The first two also
 * read a boolean, and the third a choice. */
REALITY_API int64_t reality_signal_integer(const reality_signal* signal, const char* name, int64_t fallback);
REALITY_API double reality_signal_number(const reality_signal* signal, const char* name, double fallback);
REALITY_API const char* reality_signal_text(const reality_signal* signal, const char* name,
                                            const char* fallback);

/* Call it whenever a save is loaded, with that save's position; for a new game, with NULL and 0. */
REALITY_API int32_t reality_client_enter_game(reality_client* client, const char* player_id, int64_t cursor);
/* Back to the title screen: signals wait on the bridge. */
REALITY_API int32_t reality_client_leave_game(reality_client* client);
/* The next signal, or NULL. The position has now passed it, so apply it before any save. A busy game simply
 * does not ask. A reset gives NULL too, so that reality_client_take_reset comes before any later signal. */
REALITY_API const reality_signal* reality_client_next_signal(reality_client* client);
/* Ask whenever you save: it also moves without a signal. Fails when no game is in progress. */
REALITY_API const reality_position* reality_client_position(reality_client* client);

/* ---- The way back, for a game with its own state ---- */

/* Tells the bridge of something that the manifest declares under "reports", once a save holds it. `values` is
 * a JSON object, or NULL. Make the change in your state that it stands for before any save. */
REALITY_API int32_t reality_client_report(reality_client* client, const char* name, const char* values);
/* The game has taken this signal and cannot use it. Call it before any save. */
REALITY_API int32_t reality_client_decline(reality_client* client, int64_t sequence);
/* What has yet to be told, as JSON. A game that uses the two above keeps it in every save, beside the
 * position. */
REALITY_API const char* reality_client_reports(reality_client* client);
/* As reality_client_enter_game, with what the save holds of reality_client_reports. For a new game, NULL. */
REALITY_API int32_t reality_client_enter_game_with_reports(reality_client* client, const char* player_id,
                                                           int64_t cursor, const char* reports);

/* ---- A game on our engine. docs/c-api.md gives the JSON of inputs, effects and views. ---- */

/* `content` is the game as JSON. Options: "answersQuestions", "recordsSession", "seed", "layouts", "world",
 * "run" and "savePath". With a path, this waits for the disk to load that save or start a new game, and a
 * thread of the library's writes all later saves. Without one, call start or load, and write the saves
 * yourself. */
REALITY_API reality_game* reality_game_create(const char* content, const char* options);
/* With a "savePath", waits for the disk to hold the game. A client of the game may be destroyed later. */
REALITY_API void reality_game_destroy(reality_game* game);
/* Both replace the game in progress. A failure leaves it as it was. */
REALITY_API int32_t reality_game_start(reality_game* game);
REALITY_API int32_t reality_game_load(reality_game* game, const char* save);

/* Call it each frame, with the game time that has passed. It runs scripts and timers, and autosaves. */
REALITY_API int32_t reality_game_update(reality_game* game, int32_t elapsed_ms);
/* What the player does, or answers. It applies whole, or fails and changes nothing. */
REALITY_API int32_t reality_game_input(reality_game* game, const char* input);
/* The next thing to show or to log, or NULL. */
REALITY_API const char* reality_game_next_effect(reality_game* game);
/* What is in the room and in the player's hands. */
REALITY_API const char* reality_game_view(reality_game* game);
/* The player's way to `to`, which is JSON: [x, y], or a target's id in quotes. It moves nobody. */
REALITY_API const char* reality_game_path(reality_game* game, const char* to);
/* The id of the smallest target whose polygon holds the point. Empty when none does. */
REALITY_API const char* reality_game_target_at(reality_game* game, double x, double y);
/* The text of a save, position included. */
REALITY_API const char* reality_game_save(reality_game* game);
/* The player of the game in progress, for pairing. Empty until it has taken a signal. */
REALITY_API const char* reality_game_player_id(reality_game* game);
/* The game session so far, for `reality-game replay`. It needs "recordsSession". */
REALITY_API const char* reality_game_session(reality_game* game);
/* Plays a game session again, apart from the game in progress. Gives JSON: the last state's "digest", and the
 * first "difference" from the recording if there is one. */
REALITY_API const char* reality_game_replay(reality_game* game, const char* session);
/* The sealed run, as a .wsrun holds it. Empty until its category's finish. It needs "run". */
REALITY_API const char* reality_game_run(reality_game* game);

/* ---- Proofs. Each gives JSON, leaves the game in progress alone, and is too slow for a frame. ---- */

/* Judges a run. A bad one is a "verdict", and no failure. Options: "keys" and "fingerprint". */
REALITY_API const char* reality_game_verify(reality_game* game, const char* run, const char* options);
/* Searches for dead ends. Options: "goal", "checkpoint", "scenarios" and "maxStates". */
REALITY_API const char* reality_game_solve(reality_game* game, const char* options);
/* Finds the mistakes in any file that `reality-game check` reads. Options: "name", "game", "layouts" and
 * "hashes". */
REALITY_API reality_check* reality_check_create(const char* document, const char* options);
REALITY_API const char* reality_check_result(reality_check* check);
REALITY_API void reality_check_destroy(reality_check* check);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
