//! The folders that `snetc config` makes.

use crate::project::Project;

#[test]
fn new_cache_folders_are_private_and_existing_ones_keep_their_mode() {
    let modes = Project::new(&[]).quietly(
        r#"umask 022; mkdir shared; export XDG_CACHE_HOME="$PWD/shared/new/cache"
        eval "$(snetc config --env)"
        find shared/new -type d -printf '%m\n' | sort -u
        rm -r "$SNET_INCLUDES"; snetc config --env > /dev/null
        stat -c %a "$SNET_INCLUDES" shared"#,
    );
    assert_eq!(modes, "700\n700\n755\n");
}
