package dev.sortie.e2e.vms;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import dev.sortie.kit.vms.FakeCloud;
import dev.sortie.model.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Keystone, Nova, Glance and Neutron, from their API references. Pages hold two items, and a token serves seven requests. */
public final class FakeOpenStack extends FakeCloud {
    static final String PASSWORD = "keystone-secret";

    private static final List<Map<String, Object>> FLAVORS = List.of(
            Map.of("id", "1", "name", "tiny", "vcpus", 1, "ram", 512),
            Map.of("id", "2", "name", "b2-7", "vcpus", 2, "ram", 7000),
            Map.of("id", "3", "name", "t1-45", "vcpus", 8, "ram", 45_000));

    public int logins;
    private final Map<String, Integer> uses = new HashMap<>();

    @Override
    public String account() {
        return "type: openstack, region: GRA7, auth: {url: '" + url() + "/identity', username: ada, password: "
                + PASSWORD + ", project_name: lab}, image: Debian 12, gpu_image: NVIDIA, networks: [Ext-Net]";
    }

    @Override
    public String small() {
        return "flavor: b2-7";
    }

    @Override
    public String large() {
        return "flavor: t1-45";
    }

    @Override
    public String largeSize() {
        return "3";
    }

    @Override
    public Reply answer(HttpExchange request, String body) {
        String path = request.getRequestURI().getPath();
        Map<String, String> query = form(request.getRequestURI().getRawQuery());
        if (path.equals("/identity/v3/auth/tokens")) {
            return logIn(request, Json.read(body, JsonNode.class).path("auth"));
        }
        if (uses.computeIfPresent(
                        request.getRequestHeaders().getFirst("X-Auth-Token"), (token, n) -> n < 7 ? n + 1 : null)
                == null) {
            return error(401, "error", "The request you have made requires authentication.");
        }
        String call = request.getRequestMethod() + " " + path;
        String id = path.replaceFirst(".*/servers/", "");
        Guest guest =
                alive().stream().filter(it -> it.id.equals(id)).findFirst().orElse(null);
        return switch (call) {
            case "GET /image/v2/images" ->
                Reply.json(200, Map.of("images", List.of(Map.of("id", "id of " + query.get("name")))));
            case "GET /network/v2.0/networks" ->
                Reply.json(
                        200,
                        Map.of(
                                "networks",
                                query.get("name").equals("Ext-Net") ? List.of(Map.of("id", "net")) : List.of()));
            case "GET /compute/flavors/detail" -> page("flavors", FLAVORS, query);
            case "GET /compute/flavors/2/os-extra_specs" -> error(403, "forbidden", "Policy doesn't allow it.");
            case "GET /compute/flavors/3/os-extra_specs" ->
                Reply.json(200, Map.of("extra_specs", Map.of("pci_passthrough:alias", "t4:1")));
            case "GET /compute/servers/detail" ->
                page(
                        "servers",
                        alive().stream()
                                .filter(it -> Pattern.compile(query.get("name"))
                                        .matcher(it.name)
                                        .find())
                                .map(this::shown)
                                .toList(),
                        query);
            case "POST /compute/servers" ->
                create(Json.read(body, JsonNode.class).path("server"));
            default ->
                guest == null
                        ? error(404, "itemNotFound", "It could not be found.")
                        : call.startsWith("DELETE") ? delete(guest) : show(guest);
        };
    }

    private Reply logIn(HttpExchange request, JsonNode auth) {
        boolean password = auth.at("/identity/password/user/password").asText().equals(PASSWORD)
                && auth.at("/scope/project/name").asText().equals("lab");
        if (!password
                && !(auth.at("/identity/application_credential/secret").asText().equals(PASSWORD)
                        && !auth.has("scope"))) {
            return error(401, "error", "The request you have made requires authentication.");
        }
        uses.put("token" + ++logins, 0);
        request.getResponseHeaders().add("X-Subject-Token", "token" + logins);
        return Reply.json(
                201,
                Map.of(
                        "token",
                        Map.of(
                                "catalog",
                                Stream.of("compute", "image", "network")
                                        .map(type -> Map.of(
                                                "type",
                                                type,
                                                "endpoints",
                                                List.of(
                                                        Map.of(
                                                                "interface",
                                                                "public",
                                                                "region_id",
                                                                "GRA7",
                                                                "url",
                                                                url() + "/" + type),
                                                        Map.of(
                                                                "interface",
                                                                "internal",
                                                                "region_id",
                                                                "GRA7",
                                                                "url",
                                                                url() + "/wrong"),
                                                        Map.of(
                                                                "interface",
                                                                "public",
                                                                "region_id",
                                                                "SBG5",
                                                                "url",
                                                                url() + "/wrong"))))
                                        .toList())));
    }

    private Reply create(JsonNode server) {
        if (!server.at("/networks/0/uuid").asText().equals("net")) {
            return error(
                    409,
                    "conflictingRequest",
                    "Multiple possible networks found, use a Network ID to be more specific.");
        }
        if (server.path("flavorRef").asText().equals("1") && !server.has("block_device_mapping_v2")) {
            return error(403, "forbidden", "Only volume-backed servers are allowed for flavors with zero disk.");
        }
        Guest guest = make(
                UUID.randomUUID().toString(),
                server.path("name").asText(),
                server.at("/metadata/sortie_owner").asText(),
                server.path("flavorRef").asText(),
                false,
                server.path("user_data").asText(null),
                Map.of(
                        "image",
                        server.path("imageRef").asText(),
                        "volumes",
                        server.path("block_device_mapping_v2").toString()));
        guest.stopped = soldOut.contains(guest.size);
        return Reply.json(202, Map.of("server", Map.of("id", guest.id)));
    }

    /** The first request only begins it. */
    private Reply delete(Guest guest) {
        if (guest.touched) {
            end(guest);
        }
        guest.touched = true;
        return new Reply(204, "");
    }

    /** As in Nova, a listing lacks this fault. */
    private Reply show(Guest guest) {
        var server = new HashMap<>(shown(guest));
        server.put("fault", Map.of("message", "No valid host was found."));
        return Reply.json(200, Map.of("server", server));
    }

    private Map<String, Object> shown(Guest guest) {
        return Map.of(
                "id",
                guest.id,
                "name",
                guest.name,
                "status",
                !guest.stopped ? "ACTIVE" : soldOut.contains(guest.size) ? "ERROR" : "SHUTOFF",
                "metadata",
                Map.of("sortie_owner", guest.owner, "sortie_name", guest.name),
                "addresses",
                Map.of(
                        "Ext-Net",
                        List.of(Map.of("version", 6, "addr", "::1"), Map.of("version", 4, "addr", guest.address))));
    }

    private Reply page(String kind, List<Map<String, Object>> all, Map<String, String> query) {
        int from = all.stream().map(it -> it.get("id")).toList().indexOf(query.getOrDefault("marker", "")) + 1;
        List<Map<String, Object>> items = all.stream().skip(from).limit(2).toList();
        return Reply.json(
                200,
                Map.of(
                        kind,
                        items,
                        kind + "_links",
                        items.size() < 2 ? List.of() : List.of(Map.of("rel", "next", "href", url() + "/wrong"))));
    }

    private static Reply error(int status, String kind, String message) {
        return Reply.json(status, Map.of(kind, Map.of("code", status, "message", message)));
    }
}
