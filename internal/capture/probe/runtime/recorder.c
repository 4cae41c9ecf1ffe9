#include "recorder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MAX_TEXT = 4000 };

static struct sockaddr_un address = {.sun_family = AF_UNIX};

bool weft_find_recorder(struct weft_settings *settings) {
    const char *value = secure_getenv("WEFT_RECORDER");
    char counter, drop;
    /* The leading zero byte of the path makes the name abstract. */
    if (!value || sscanf(value, "1:%c:%c:%zu:%100s", &counter, &drop, &settings->ring_bytes, address.sun_path + 1) != 4)
        return false;
    settings->use_counter = counter == '1';
    settings->drop_when_full = drop == '1';
    return true;
}

static enum weft_outcome failure(void) {
    return errno == EAGAIN || errno == ETOOMANYREFS ? WEFT_QUEUE_FULL : WEFT_TRY_LATER;
}

static enum weft_outcome connect_to_recorder(int connection) {
    socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1));
    if (connect(connection, (const struct sockaddr *)&address, length) != 0)
        return errno == ECONNREFUSED ? WEFT_RECORDER_GONE : failure();
    /* Anyone can take an abstract name once its owner has died. */
    struct ucred peer;
    length = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0)
        return WEFT_TRY_LATER;
    return peer.uid == geteuid() ? WEFT_SENT : WEFT_RECORDER_GONE;
}

static bool send_message(int connection, enum weft_message kind, uint32_t id, int fd, const char *text) {
    uint32_t fields[] = {kind, id};
    struct iovec parts[] = {{fields, sizeof fields}, {(void *)text, strnlen(text, MAX_TEXT)}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof fd);
        memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    }
    return sendmsg(connection, &message, MSG_NOSIGNAL) > 0;
}

enum weft_outcome weft_send(enum weft_message kind, uint32_t id, int fd, const char *text) {
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return WEFT_TRY_LATER;
    enum weft_outcome outcome = connect_to_recorder(connection);
    if (outcome == WEFT_SENT && !send_message(connection, kind, id, fd, text))
        outcome = failure();
    close(connection);
    return outcome;
}

bool weft_ring_bell(void) {
    static const char suffix[] = "-bell"; /* as in internal/capture/ring */
    struct sockaddr_un bell = address;
    char *end = bell.sun_path + 1 + strlen(bell.sun_path + 1);
    memcpy(end, suffix, sizeof suffix);
    struct msghdr message = {.msg_name = &bell, .msg_namelen = (socklen_t)(end + strlen(suffix) - (char *)&bell)};
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0)
        return false;
    bool rang = sendmsg(sender, &message, MSG_NOSIGNAL) == 0 || errno == EAGAIN; /* it is still ringing */
    close(sender);
    return rang;
}
