# The large case: Ceph's osdmaptool, as Debian ships it. Its work is in a stripped shared library whose 275 MB
# of DWARF lie under ceph/usr/lib/debug. The peers need the two joined: ceph/libceph-common.so.2.
ceph_lib := $(OUT)/ceph/usr/lib/x86_64-linux-gnu
ceph := LD_LIBRARY_PATH=$(ceph_lib):$(ceph_lib)/ceph:$(OUT)/ceph/lib/x86_64-linux-gnu
$(OUT)/ceph/libceph-common.so.2:
	mkdir -p $(@D) && cd $(@D) && apt-get -qq download ceph-base librados2 librados2-dbg libboost-iostreams1.74.0 \
	    libboost-thread1.74.0 libfmt9 libibverbs1 librdmacm1 libnl-3-200 libnl-route-3-200 && \
	for deb in *.deb; do dpkg -x $$deb . && rm $$deb; done
	eu-unstrip -o $@ $(ceph_lib)/ceph/$(@F) $(@D)/usr/lib/debug/.build-id/$$( \
	    readelf -n $(ceph_lib)/ceph/$(@F) | sed -n 's/.*Build ID: \(..\)/\1\//p').debug
$(OUT)/ceph.data: $(OUT)/ceph/libceph-common.so.2
	cd $(<D) && export $(ceph) && \
	usr/bin/crushtool -o crush --build --num_osds 1000 host straw2 10 rack straw2 10 root straw2 0 && \
	usr/bin/osdmaptool --createsimple 1000 map --with-default-pool --pg-bits 4 --clobber && \
	usr/bin/osdmaptool map --import-crush crush && \
	$(LBRSIM) -o $@ -c 1009 -- usr/bin/osdmaptool map --mark-up-in --test-map-pgs --upmap upmap.txt \
	    --upmap-max 50 --upmap-deviation 1 --dump json > /dev/null
