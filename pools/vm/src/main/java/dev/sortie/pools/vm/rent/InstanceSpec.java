package dev.sortie.pools.vm.rent;

/** What a machine is made from, in the words of its {@link Provider}. */
public interface InstanceSpec {}
