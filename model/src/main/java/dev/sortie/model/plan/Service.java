package dev.sortie.model.plan;

import java.util.List;

/**
 * What makes a task a notebook or another service: it works in its user's persistent folder, and listens on ports.
 *
 * @param user whose folder
 * @param ports the main one first
 * @param jupyter whether the main port is Jupyter's, which is then asked whether it is busy
 */
public record Service(String user, List<Port> ports, boolean jupyter, long idleSeconds) {
    /** The secret that Jupyter takes its token from. */
    public static final String JUPYTER_TOKEN = "JUPYTER_TOKEN";

    /** A port as its user names it, and the node's ports to try for it. No other service has any of those. */
    public record Port(int number, List<Integer> candidates) {}
}
